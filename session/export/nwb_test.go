package export

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"winnow/recording/hdf5"
)

func needHDF5(t *testing.T) {
	t.Helper()
	if err := hdf5.With(func(*hdf5.Library) {}); err != nil {
		t.Skip(err)
	}
}

func TestNWBHoldsTheCuratedUnits(t *testing.T) {
	needHDF5(t)
	s, path := curated(t, smallSet(), nil, "merge 0 1", "label 2 noise", "note 3 µ é"), filepath.Join(t.TempDir(), "units é.nwb")
	check(t, NWB(t.Context(), s, path, false))
	requireError(t, NWB(t.Context(), s, path, false), "--force")
	check(t, NWB(t.Context(), s, path, true))

	file, err := hdf5.Open(path)
	check(t, err)
	defer file.Close()
	numbers := func(name string) []float64 {
		values, err := file.Floats("/units/"+name, "")
		check(t, err)
		return values
	}
	words := func(name string) []string {
		values, err := file.Strings("/units/"+name, "")
		check(t, err)
		return values
	}
	snapshot, seconds, ends := s.Snapshot(), numbers("spike_times"), append([]float64{0}, numbers("spike_times_index")...)
	if len(ends) != 1+len(snapshot.Units()) {
		t.Fatalf("the index is %v", ends)
	}
	for i, unit := range snapshot.Units() {
		if !slices.EqualFunc(seconds[int(ends[i]):int(ends[i+1])], snapshot.Sorting.Times(unit.ID), func(s float64, sample int64) bool { return s == float64(sample)/30000 }) {
			t.Errorf("unit %d has other spikes", unit.ID)
		}
		if numbers("id")[i] != float64(unit.ID) || numbers("electrodes")[i] != float64(unit.Site) || words("label")[i] != string(unit.Label()) || words("note")[i] != unit.Note {
			t.Errorf("row %d is not unit %d", i, unit.ID)
		}
	}
}

func TestNWBNeverReplacesOneWithData(t *testing.T) {
	needHDF5(t)
	image, err := buildHDF5(func(root object) { root.group("acquisition").group("series") })
	check(t, err)
	path := filepath.Join(t.TempDir(), "raw.nwb")
	check(t, os.WriteFile(path, image, 0o666))
	requireError(t, NWB(t.Context(), curated(t, smallSet(), nil), path, true), "looks like a recording")
}
