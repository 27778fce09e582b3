package session_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"winnow/compute"
	"winnow/session"
	"winnow/sorting/metrics"
	"winnow/sorting/spikes"
)

func TestEditsAreWrittenAsTheyAreRead(t *testing.T) {
	for text, want := range map[string]string{
		"merge 3 7":                           "",
		" MERGE 3, 7,9\tDedupe\r\n":           "merge 3 7 9 dedupe",
		"split 12":                            "",
		"split 12 into 3":                     "",
		"split 12 hdbscan":                    "",
		"split 12 hdbscan 50":                 "",
		"split 12 cut amplitude 80.5":         "",
		"split 1 lasso time x 0,0 1,0 1,-2.5": "",
		"trim 4":                              "",
		"trim 4 3":                            "",
		"trim 4 3.5":                          "",
		"trim 4 time 10 20":                   "",
		"refit 4 5":                           "",
		"recover 4":                           "",
		"label 3 4 Good":                      "label 3 4 good",
		"label 3 unsorted":                    "label 3 none",
		"label noise where snr < 2":           "",
		"accept 1":                            "",
		"accept where doubt < 0.1":            "",
		"note 3 2 bursts,  see 7":             "",
		"note 3":                              "",
		"undo":                                "",
		"redo":                                "",
	} {
		if want == "" {
			want = text
		}
		if edit, err := session.ParseEdit(text); err != nil || edit.String() != want {
			t.Errorf("%q: got %q, %v", text, edit, err)
		}
	}
}

func TestBadEditsAreExplainedAndChangeNothing(t *testing.T) {
	s := newSession(t)
	do(t, s, "merge 4 5")
	for text, want := range map[string]string{
		"":                          "is not an edit",
		"join 1 2":                  "is not an edit",
		"merge 1":                   "at least two",
		"merge 1 1":                 "named twice",
		"merge 1 two":               `"two" is out of place`,
		"merge 1 99":                "no unit 99",
		"merge 1 99999999999":       "is not a unit",
		"label 4 good":              "`merge 4 5` made it into 6",
		"label 1 great":             "not a label",
		"label good":                "needs a unit",
		"label 1 good where all":    "in place of units",
		"label good where":          "needs a unit",
		"label good where snt > 1":  "no column",
		"split 1 2":                 "takes one unit",
		"split 1 into 1":            "2 to 8 parts",
		"split 1 into 0":            "2 to 8 parts",
		"split 1 into 1000":         "2 to 8 parts",
		"split 1 cut time nan":      "finite",
		"split 1 cut colour 1":      "not an axis",
		"split 1 lasso x x 0,0 1,1": "three corners",
		"trim 1 time 5 2":           "end after it begins",
		"recover 1":                 "made without one",
		"redo":                      "nothing to redo",
		"undo 2":                    "out of place",

		"note 1 " + strings.Repeat("x", 5000): "at most 4096",
	} {
		_, err := try(s, text)
		wantText(t, err, want)
	}
	if s.Snapshot().Revision != 1 {
		t.Fatal("a refused edit was recorded")
	}
}

func FuzzParseEdit(f *testing.F) {
	for _, form := range session.EditForms {
		f.Add(strings.NewReplacer("UNIT...", "1", "UNIT", "2", "FILTER", "1 < abs(snr) and not (note ~ 'a' or id in (1, 2))").Replace(form.Usage))
	}
	s, err := session.FromSet(f.Context(), f.TempDir(), smallSet())
	must(f, err)
	defer s.Close()
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = s.Snapshot().Select(text, text)
		if edit, err := session.ParseEdit(text); err == nil {
			if written := edit.String(); written != session.Printable(written) {
				t.Fatalf("%q is written as %q", text, written)
			}
		}
	})
}

func TestEveryKindOfSplitKeepsAllSpikes(t *testing.T) {
	s := newSession(t)
	do(t, s, "label 0 1 2 good", "merge 3 4 5")
	merged := s.Snapshot()
	for _, text := range []string{
		"split 6", "split 6 into 3", "split 6 hdbscan", "split 6 cut time 15", "split 6 cut best1 0",
		"split 6 lasso time amplitude 0,0 10,0 10,9999 0,9999", "trim 6 1", "trim 6 time 3 9",
	} {
		result := do(t, s, text)
		total := 0
		for _, id := range result.Created {
			total += s.Snapshot().Unit(id).Spikes
		}
		if len(result.Created) < 2 || !slices.Equal(result.Removed, []int32{6}) || total != merged.Unit(6).Spikes {
			t.Errorf("%s: %+v holds %d of %d spikes", text, result, total, merged.Unit(6).Spikes)
		}
		do(t, s, "undo")
		wantState(t, s.Snapshot(), describe(merged))
	}
}

func TestHistoryLineageAndSelectionOutlastARestart(t *testing.T) {
	s := newSession(t)
	do(t, s, "merge 0 1", "undo", "label 0 1 good", "note 0 bursty", "merge 0 1", "label 3 noise", "split 7 cut time 15", "label 2 mua", "undo")
	must(t, s.SaveSelection(session.Selection{Units: []int32{7, 8}, Filter: "good"}))
	s = reopen(t, s)

	var history, lineage []string
	for _, step := range s.Snapshot().History() {
		history = append(history, fmt.Sprint(step.Number, step.Created, step.Undone))
	}
	wantText(t, history, "[1 [6] true 2 [] false 3 [] false 4 [7] false 5 [] false 6 [8 9] false 7 [] true]")
	for _, step := range s.Snapshot().Lineage(9) {
		lineage = append(lineage, step.Command)
	}
	wantText(t, strings.Join(lineage, "; "), "label 0 1 good; note 0 bursty; merge 0 1; split 7 cut time 15")
	wantText(t, s.Selection(), "{[8] good")
	wantText(t, do(t, s, "redo").Summary, "redid label 2 mua")
}

func TestNewUnitsInheritWhatStillHolds(t *testing.T) {
	s := newSession(t)
	do(t, s, "label 0 1 2 good", "note 0 bursty", "note 1 drifts")
	for _, step := range [][2]string{
		{"merge 0 1", "good: bursty; drifts|"},
		{"trim 6 time 0 5", "good: bursty; drifts|: bursty; drifts|"},
		{"merge 7 8", ": bursty; drifts|"},
		{"merge 2 3", ": |"},
	} {
		got := ""
		for _, id := range do(t, s, step[0]).Created {
			got += fmt.Sprintf("%s: %s|", s.Snapshot().Unit(id).UserLabel, s.Snapshot().Unit(id).Note)
		}
		if got != step[1] {
			t.Errorf("%s: got %q, want %q", step[0], got, step[1])
		}
	}
}

func TestAcceptingInBulkOverrulesNoDecision(t *testing.T) {
	s := newSession(t)
	if result := do(t, s, "label 2 noise", "accept where all"); !slices.Equal(result.Changed, []int32{0, 1, 3, 4, 5}) {
		t.Fatalf("changed %v", result.Changed)
	}
	wantText(t, do(t, s, "accept where all").Summary, "nothing to change")
}

func TestPreviewIsWhatIsCommitted(t *testing.T) {
	s := newSession(t)
	before := describe(s.Snapshot())
	merge, overtaken := prepare(t, s, "merge 0 1"), prepare(t, s, "split 2")
	wantState(t, s.Snapshot(), before)
	_, err := s.Commit(merge)
	must(t, err)
	wantState(t, s.Snapshot(), describe(merge.After))
	for _, stale := range []*session.Prepared{overtaken, merge} {
		_, err = s.Commit(stale)
		wantError(t, err, session.ErrStale)
	}

	merge = prepare(t, s, "merge 2 3")
	do(t, s, "note 2 meanwhile", "note 4 too")
	_, err = s.Commit(merge)
	must(t, err)
	wantText(t, s.Snapshot().Unit(7).Note+" "+s.Snapshot().Unit(4).Note, "meanwhile too")
}

func TestSessionWithOnlyTimesCanBeCurated(t *testing.T) {
	bare := &spikes.Set{Space: &spikes.Space{SampleRate: 30000}, Spans: smallSet().Spans}
	unknown := float32(math.NaN())
	for _, spike := range smallSet().Spikes {
		bare.Spikes = append(bare.Spikes, spikes.Spike{Time: spike.Time, Unit: 100 * spike.Unit, Amplitude: unknown, X: unknown, Y: unknown})
	}
	s, err := session.FromSet(t.Context(), t.TempDir(), bare, session.Given{ID: 300, Label: session.Noise})
	must(t, err)
	wantText(t, do(t, s, "merge 0 100", "split 501 cut time 10").Created, "[502 503]")
	_, err = try(s, "split 200")
	wantText(t, err, "features")
	want := describe(s.Snapshot())
	wantState(t, reopen(t, s).Snapshot(), want)
}

func TestRefitFallsBackToTheCPU(t *testing.T) {
	s := newSession(t)
	s.UseDevice(func() (compute.Device, error) { return nil, errors.New("no driver") })
	wantText(t, do(t, s, "merge 0 1").Summary, "on the CPU from now on: no driver")
}

func TestEscapeCodesDoNotComeOut(t *testing.T) {
	const hostile = "\x1b]0;title\a\x1b[2J"
	s := newSession(t, session.Given{ID: 0, Note: hostile})
	result := do(t, s, "note 1 "+hostile)
	_, editErr := try(s, "label 1 "+hostile)
	_, filterErr := s.Snapshot().Select(hostile, "")
	_, openErr := session.Open(hostile)
	s = reopen(t, s)
	shown := fmt.Sprint(result, editErr, filterErr, openErr, s.Snapshot().History(), s.Snapshot().Unit(0).Note, s.Snapshot().Unit(1).Note)
	if strings.ContainsAny(shown, "\x1b\a") {
		t.Fatalf("%q", shown)
	}
}

func TestSelect(t *testing.T) {
	s := newSession(t)
	do(t, s, "label 0 1 good", "label 2 noise", "label 3 4 mua", "note 1 Nice Burst", "note 3 a burst")
	ids := func(filter, order string) string {
		units, err := s.Snapshot().Select(filter, order)
		if err != nil {
			return err.Error()
		}
		var ids []int32
		for _, unit := range units {
			ids = append(ids, unit.ID)
		}
		return fmt.Sprint(ids)
	}
	for filter, want := range map[string]string{
		"":                                       "[0 1 2 3 4 5]",
		"1<id<=3":                                "[2 3]",
		"id in (1, 4) or id == 5 and unlabelled": "[1 4 5]",
		"(id == 1 || id == 5) && !unlabelled":    "[1]",
		"user_label in [noise, 'MUA']":           "[2 3 4]",
		"user_label == none":                     "[5]",
		"labelled and group != “good”":           "[2 3 4]",
		"note ~ BURST and not mua":               "[1]",
		`note == "a burst"`:                      "[3]",
		"id < 250%":                              "[0 1 2]",
		"amplitude > 1 and abs(amplitude_m) > 1": "[0 1 2 3 4 5]",
		"presence_ratio >= 0 or presence != 1":   "[]",
		"presence_ratio == none and snr != none": "[0 1 2 3 4 5]",
		"allen":                                  "[]",
		"label == god":                           "not a label",
		"label > 1":                              "is text",
		"isi > 1":                                "did you mean isi_violations_ratio or isi_violations_count",
		"snr":                                    "lacks a comparison",
		"snr > 1 id < 2":                         "out of place",
		"(snr > 1":                               `lacks a ")"`,
		"snr >":                                  "ends too soon",
		"note == 'open":                          "not closed",
		strings.Repeat("(", session.MaxFilterBytes+1): "at most",
	} {
		if got := ids(filter, ""); !strings.Contains(got, want) {
			t.Errorf("%.40s: got %s, want %s", filter, got, want)
		}
	}
	wantText(t, ids("", "user_label, -id"), "[1 0 4 3 2 5]")
	wantText(t, ids("", "-user_label"), "[2 3 4 0 1 5]")
	bySNR, err := s.Snapshot().Select("", "-snr")
	must(t, err)
	for i, unit := range bySNR[1:] {
		if unit.Values[metrics.SNR] > bySNR[i].Values[metrics.SNR] {
			t.Fatal("not by falling SNR")
		}
	}
}
