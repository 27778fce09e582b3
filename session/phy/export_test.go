package phy

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"winnow/recording"
	"winnow/session"
	"winnow/sorting/metrics"
	"winnow/sorting/simulate"
	"winnow/sorting/spikes"
)

var small = simulate.SetConfig{Seed: 1, Channels: simulate.Shanks(2, 12), Units: 8, Seconds: 30}

func TestExportIsTrueToTheCuratedUnits(t *testing.T) {
	s := simulated(t, small, "merge 0 1", "split 2 cut time 12", "label 3 noise", "note 4 =1+1; \"quoted\" µ")
	dir, snapshot := exported(t, s), s.Snapshot()
	indices, units := snapshot.Assignment()
	set := snapshot.Sorting.Set

	rows, _ := array[int32](t, dir, spikeTemplatesFile)
	amplitudes, _ := array[float32](t, dir, amplitudesFile)
	templates, shape := array[float32](t, dir, templatesFile)
	features, featureShape := array[float32](t, dir, featuresFile)
	columns, _ := array[int32](t, dir, featureColumnsFile)
	if !slices.Equal(rows, units) {
		t.Fatal("template rows are not the units' ids")
	}
	k, own := featureShape[2], make([]float32, len(set.Space.Sites)*spikes.FeatureComponents)
	for i, index := range indices {
		set.FeaturesOn(own, int(index), 0)
		for j, channel := range columns[int(rows[i])*k:][:k] { // the simulated sites are in file order
			if got, want := features[(i*3+1)*k+j], own[int(channel)*spikes.FeatureComponents+1]; got*got != want*want {
				t.Fatalf("spike %d has feature %v on channel %d, want ±%v", i, got, channel, want)
			}
		}
		if want := set.Spikes[index].Amplitude; amplitudes[i] != -want {
			t.Fatalf("spike %d has amplitude %v, want %v", i, amplitudes[i], -want)
		}
	}
	for _, unit := range snapshot.Units() {
		template := templates[int(unit.ID)*shape[1]*shape[2]:][:shape[1]*shape[2]]
		at := slices.Index(template, slices.Min(template))
		if site := snapshot.Sorting.Template(unit.ID).Site; at%shape[2] != site || math.Abs(float64(at/shape[2]-shape[1]/2)) > 1 || math.Abs(float64(template[at]+1)) > 1e-5 {
			t.Errorf("unit %d has its trough %v at sample %d of channel %d, want -1 in the middle of channel %d", unit.ID, template[at], at/shape[2], at%shape[2], site)
		}
	}

	back := imported(t, dir, recording.Options{}).Snapshot()
	requireSameUnits(t, back, snapshot)
	for _, unit := range snapshot.Units()[:5] {
		for _, metric := range []metrics.Metric{metrics.FiringRate, metrics.AmplitudeMedian, metrics.SNR} {
			if got, want := back.Unit(unit.ID).Values[metric], unit.Values[metric]; !(math.Abs(got/want-1) < 0.05) {
				t.Errorf("unit %d comes back with %s %v, not %v", unit.ID, metrics.Table[metric].Name, got, want)
			}
		}
	}
}

func TestCurationInPhyComesBack(t *testing.T) {
	s := simulated(t, small, "label 0 mua", "note 1 first")
	dir, automatic := exported(t, s), s.Snapshot().Unit(1).Label()
	writeFiles(t, dir, map[string][]byte{
		groupsFile:         fmt.Appendf(nil, "cluster_id\tgroup\n0\tmua\n1\t%s\n2\tnoise\n", automatic),
		"cluster_note.tsv": []byte("cluster_id\tnote\n1\tsecond\n"),
	})
	sorting, err := Read(dir, 0)
	check(t, err)
	for id, want := range []session.Given{{Label: session.MUA}, {SorterLabel: automatic, Note: "second"}, {Label: session.Noise}} {
		if got := sorting.Units[id]; got.Label != want.Label || got.SorterLabel != want.SorterLabel || got.Note != want.Note {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestUnusualSortingsComeBack(t *testing.T) {
	for name, change := range map[string]func(*spikes.Set){
		"no spikes": func(set *spikes.Set) { *set = spikes.Set{Space: set.Space, Spans: set.Spans} },
		"only times": func(set *spikes.Set) {
			*set = spikes.Set{Space: &spikes.Space{SampleRate: 30000, Samples: set.Space.Samples}, Spans: set.Spans, Spikes: set.Spikes}
			for i, spike := range set.Spikes {
				set.Spikes[i] = spikes.Spike{Time: spike.Time, Unit: spike.Unit, Amplitude: unknown, X: unknown, Y: unknown}
			}
		},
		"sparse ids": func(set *spikes.Set) {
			for i := range set.Spikes {
				set.Spikes[i].Unit *= 100_000
			}
		},
		"one channel": func(set *spikes.Set) {
			*set = *simulate.Set(simulate.SetConfig{Channels: simulate.Linear(1), Units: 1})
		},
	} {
		t.Run(name, func(t *testing.T) {
			set := simulate.Set(small)
			change(set)
			s, err := session.FromSet(t.Context(), filepath.Join(t.TempDir(), "a.winnow"), set)
			check(t, err)
			defer s.Close()
			requireSameUnits(t, imported(t, exported(t, s), recording.Options{}).Snapshot(), s.Snapshot())
		})
	}
}

func TestExportKeepsOtherPeoplesWork(t *testing.T) {
	s := simulated(t, small)
	write := func(name, text string) func(*testing.T, string) {
		return func(t *testing.T, dir string) { check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666)) }
	}
	for name, story := range map[string]struct {
		change  func(t *testing.T, dir string)
		refused bool
	}{
		"untouched":      {func(*testing.T, string) {}, false},
		"opened in phy":  {write("phy.log", "opened"), false},
		"labelled there": {write(groupsFile, "cluster_id\tgroup\n0\tnoise\n"), true},
		"a file added":   {write("notes.txt", "mine"), true},
		"not an export":  {func(t *testing.T, dir string) { check(t, os.Remove(filepath.Join(dir, manifestFile))) }, true},
		"merged there": {func(t *testing.T, dir string) {
			data, _ := os.ReadFile(filepath.Join(dir, clustersFile))
			data[len(data)-4]++
			write(clustersFile, string(data))(t, dir)
		}, true},
		"curated in another session": {func(t *testing.T, dir string) {
			check(t, Export(t.Context(), simulated(t, small, "label 1 noise"), dir, ExportOptions{}))
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			dir := exported(t, s)
			story.change(t, dir)
			before, _ := summarise(dir)
			for _, err := range []error{CheckTarget(dir, ExportOptions{}), Export(t.Context(), s, dir, ExportOptions{})} {
				if errors.Is(err, ErrOccupied) != story.refused || !story.refused && err != nil {
					t.Fatalf("got %v", err)
				}
			}
			check(t, Export(t.Context(), s, dir, ExportOptions{Replace: true}))
			kept, _ := summarise(dir + ".bak-1")
			for name, file := range before {
				if story.refused && kept[name] != file {
					t.Errorf("%s was not kept", name)
				}
			}
			if left, _ := os.ReadDir(filepath.Dir(dir)); (len(left) == 2) != story.refused || len(left) > 2 {
				t.Errorf("beside the export lie %v", left)
			}
		})
	}
}

func TestASessionMayReplaceItsOwnEarlierExport(t *testing.T) {
	s := simulated(t, small, "label 1 noise")
	dir := exported(t, s)
	edit(t, s, "undo", "label 2 mua")
	check(t, Export(t.Context(), s, dir, ExportOptions{}))
	requireSameUnits(t, imported(t, dir, recording.Options{}).Snapshot(), s.Snapshot())
}

func TestSomeTargetsAreNeverReplaced(t *testing.T) {
	s, other := simulated(t, small), t.TempDir()
	check(t, os.WriteFile(filepath.Join(other, "thesis.tex"), nil, 0o666))
	for dir, wanted := range map[string]string{
		filepath.Dir(s.Dir()): "holds the session", ".": "working folder", other: "neither empty", filepath.Join(other, "thesis.tex"): "cannot write",
	} {
		requireError(t, Export(t.Context(), s, dir, ExportOptions{Replace: true}), wanted)
	}
}

func TestAStoppedExportLeavesNothing(t *testing.T) {
	s, parent := simulated(t, small), t.TempDir()
	check(t, os.Mkdir(filepath.Join(parent, ".phy.partial-KILLED"), 0o777))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Export(ctx, s, filepath.Join(parent, "phy"), ExportOptions{}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	if left, _ := os.ReadDir(parent); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
