package session_test

import "testing"

func TestFeatureAxesAreNamedByChannel(t *testing.T) {
	s := newSession(t)
	for text, want := range map[string]string{
		"split 1 cut feature:3:0 1e9": "channel 3 component 0 runs from",
		"split 1 cut feature:99:0 1":  "channel 99 is not among",
		"split 1 cut feature:3:6 1":   "components run from 0 to 5",
		"split 1 into 9":              "2 to 8 parts",
	} {
		_, err := try(s, text)
		wantText(t, err, want)
	}
}
