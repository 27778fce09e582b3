package report

import (
	"encoding/xml"
	"errors"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"winnow/session"
	"winnow/sorting/simulate"
	"winnow/sorting/spikes"
)

// rendered is a page as a reader meets it.
type rendered struct {
	text  string
	cards []string // their ids
}

// render also checks that the page runs nothing, loads nothing and draws only with numbers.
func render(t *testing.T, s *session.Session, units []*session.Unit) (page rendered) {
	t.Helper()
	var source strings.Builder
	if err := Write(t.Context(), &source, s, units, "1.2.3"); err != nil {
		t.Fatal(err)
	}
	decoder := xml.NewDecoder(strings.NewReader(source.String()))
	decoder.Strict, decoder.AutoClose = false, xml.HTMLAutoClose
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return page
		} else if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.CharData:
			page.text += string(token)
		case xml.StartElement:
			if slices.Contains([]string{"script", "img", "link", "iframe"}, token.Name.Local) {
				t.Errorf("the page has %v", token)
			}
			for _, a := range token.Attr {
				name := a.Name.Local
				if name == "src" || name == "href" && a.Value[0] != '#' || strings.HasPrefix(name, "on") || strings.Contains(a.Value, "NaN") || strings.Contains(a.Value, "Inf") {
					t.Errorf("%s has %s=%q", token.Name.Local, name, a.Value)
				}
				if token.Name.Local == "article" && name == "id" {
					page.cards = append(page.cards, a.Value)
				}
			}
		}
	}
}

func stored(t *testing.T, name string, set *spikes.Set) *session.Session {
	t.Helper()
	s, err := session.FromSet(t.Context(), filepath.Join(t.TempDir(), name+session.Extension), set)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

var small = simulate.SetConfig{Seed: 1, Channels: simulate.Shanks(2, 6), Units: 5, Seconds: 20, Drift: simulate.Drift{SlowUM: 20}}

func TestPageTellsWhatWasDone(t *testing.T) {
	const name, note = "rat &amp; é", `</p><script>alert(1)</script><img src=x onerror="alert(2)">`
	s := stored(t, name, simulate.Set(small))
	for _, text := range []string{"split 0 cut time 10", "merge 5 6", "label 1 noise", "note 2 " + note, "split 3 cut time 10", "undo"} {
		edit, err := session.ParseEdit(text)
		if err == nil {
			_, err = s.Do(t.Context(), edit)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	page := render(t, s, nil)
	if want := []string{"unit-1", "unit-2", "unit-3", "unit-4", "unit-7"}; !slices.Equal(page.cards, want) {
		t.Errorf("the cards are %v, want %v", page.cards, want)
	}
	for _, want := range []string{name, note, "Winnow 1.2.3", "20 s of data sampled at 30 kHz", "comprised 1 merge and 1 split.", "1 during curation and 4 automatically", "Made from 5, 6."} {
		if !strings.Contains(page.text, want) {
			t.Errorf("the page does not say %q", want)
		}
	}
	if page = render(t, s, s.Snapshot().Units()[:2]); len(page.cards) != 2 || !strings.Contains(page.text, "3 more are left out") {
		t.Errorf("with a filter the cards are %v", page.cards)
	}
}

func TestSparseSortingsHaveAPage(t *testing.T) {
	set, unknown := simulate.Set(small), float32(math.NaN())
	onlyTimes := &spikes.Set{Space: &spikes.Space{SampleRate: 30000, Samples: set.Space.Samples}, Spans: set.Spans}
	for i := range int64(3) {
		onlyTimes.Spikes = append(onlyTimes.Spikes, spikes.Spike{Time: 1000 * i, Unit: int32(i / 2), Amplitude: unknown, X: unknown, Y: unknown})
	}
	for want, set := range map[string]*spikes.Set{"No unit was found.": {Space: set.Space, Spans: set.Spans}, "no waveform": onlyTimes} {
		if page := render(t, stored(t, "a", set), nil); !strings.Contains(page.text, want) || strings.Contains(page.text, "NaN") {
			t.Errorf("want %q and no NaN in\n%s", want, page.text)
		}
	}
}
