package export

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"winnow/session"
	"winnow/session/phy"
	"winnow/sorting/spikes"
)

// resorted is smallSet as another run might find it: a little later, with ids from 10, and without unit 5.
func resorted() *spikes.Set {
	set := smallSet()
	for i := range set.Spikes {
		spike := &set.Spikes[i]
		if spike.Time, spike.Unit = spike.Time+3, spike.Unit+10; spike.Unit == 15 {
			spike.Unit = -1
		}
	}
	return set
}

func TestCompareAndCarryLabels(t *testing.T) {
	first := curated(t, smallSet(), nil, "label 0 1 5 noise", "label 2 mua", "note 2 drifts", "note 3 theirs")
	folder := filepath.Join(t.TempDir(), "phy")
	check(t, phy.Export(t.Context(), first, folder, phy.ExportOptions{}))
	for name, a := range map[string]string{"session": first.Dir(), "phy folder": folder} {
		t.Run(name, func(t *testing.T) {
			b := curated(t, resorted(), nil, "label 11 good", "note 13 mine").Dir()
			comparison, err := Compare(t.Context(), a, b, 0)
			check(t, err)

			var got struct {
				Same int `json:"same_units"`
				A    struct{ Units []pairing }
			}
			data, err := json.Marshal(comparison)
			check(t, err)
			check(t, json.Unmarshal(data, &got))
			if pair := got.A.Units[4]; got.Same != 5 || *pair.Partner != 14 || pair.Accuracy != 1 || got.A.Units[5].Same {
				t.Errorf("got %s", data)
			}
			var text strings.Builder
			check(t, comparison.WriteText(&text))
			if strings.Count(text.String(), "1.000") != 5 || !strings.Contains(text.String(), "5 units are in both") {
				t.Errorf("got\n%s", &text)
			}

			summary, err := comparison.CarryLabels(t.Context())
			check(t, err)
			if want := "labels 2, notes 1. Units of A that B lacks: 5. Units of B that keep a different label of their own: 11."; !strings.HasSuffix(summary, want) {
				t.Errorf("got %s", summary)
			}
			after := view(t, b).Snapshot()
			for _, want := range []session.Given{
				{ID: 10, Label: session.Noise}, {ID: 11, Label: session.Good}, {ID: 12, Label: session.MUA, Note: "drifts"}, {ID: 13, Note: "mine"}, {ID: 14},
			} {
				if unit := after.Unit(want.ID); unit.UserLabel != want.Label || unit.Note != want.Note {
					t.Errorf("got %q and %q, want %+v", unit.UserLabel, unit.Note, want)
				}
			}
		})
	}

	comparison, err := Compare(t.Context(), first.Dir(), folder, 0)
	check(t, err)
	_, err = comparison.CarryLabels(t.Context())
	requireError(t, err, "winnow import")
}

func TestSortingsAtDifferentRatesAreNotCompared(t *testing.T) {
	slow := smallSet()
	slow.Space.SampleRate = 20000
	_, err := Compare(t.Context(), curated(t, smallSet(), nil).Dir(), curated(t, slow, nil).Dir(), 0)
	requireError(t, err, "not sortings of one recording")
}
