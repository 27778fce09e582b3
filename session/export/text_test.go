package export

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"winnow/session"
)

func TestSpikesCSVHoldsTheCuratedSpikes(t *testing.T) {
	const segmentSamples = 300_000
	segments := []string{filepath.Join(t.TempDir(), "a.bin"), filepath.Join(t.TempDir(), "b.bin")}
	for _, path := range segments {
		check(t, os.WriteFile(path, make([]byte, 2*8*segmentSamples), 0o666))
	}
	s := curated(t, smallSet(), segments, "merge 0 1", "split 2 cut time 8")
	var text bytes.Buffer
	check(t, SpikesCSV(t.Context(), &text, s))
	rows, err := csv.NewReader(&text).ReadAll()
	check(t, err)
	if header := strings.Join(rows[0], ","); header != "time_s,sample,unit,amplitude_uv,x_um,y_um,segment,segment_sample" {
		t.Fatalf("the header is %s", header)
	}
	sorting, trains := s.Snapshot().Sorting, map[int32][]int64{}
	for i, row := range rows[1:] {
		spike := sorting.Set.Spikes[i]
		values := make([]float64, len(row))
		for j, cell := range row {
			values[j], err = strconv.ParseFloat(cell, 64)
			check(t, err)
		}
		trains[int32(values[2])] = append(trains[int32(values[2])], int64(values[1]))
		if math.Abs(values[0]*30000-values[1]) > 0.02 || math.Abs(values[3]-float64(spike.Amplitude)) > 0.006 || math.Abs(values[5]-float64(spike.Y)) > 0.06 ||
			int64(values[6]) != spike.Time/segmentSamples || int64(values[7]) != spike.Time%segmentSamples {
			t.Fatalf("%+v is written as %v", spike, row)
		}
	}
	for _, id := range sorting.IDs() {
		if !slices.Equal(trains[id], sorting.Times(id)) {
			t.Errorf("unit %d has other spikes", id)
		}
	}
}

func TestAppendFixedProperty(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value, decimals := rapid.Float64Range(-1e7, 1e7).Draw(t, "value"), rapid.IntRange(1, 6).Draw(t, "decimals")
		text := string(appendFixed(nil, value, decimals))
		got, err := strconv.ParseFloat(text, 64)
		if err != nil || math.Abs(got-value) > 0.51*math.Pow10(-decimals) || strings.Index(text, ".") != len(text)-decimals-1 {
			t.Fatalf("got %s", text)
		}
	})
	if text := appendFixed(nil, math.NaN(), 2); len(text) > 0 {
		t.Errorf("NaN is written as %s", text)
	}
}

func TestUnitsCSVAndHistory(t *testing.T) {
	snapshot := curated(t, smallSet(), nil, "note 0 =1+1", "merge 1 2", "label 3 noise", "undo").Snapshot()
	var text bytes.Buffer
	check(t, UnitsCSV(&text, snapshot.Units()))
	rows, err := csv.NewReader(&text).ReadAll()
	check(t, err)
	if len(rows) != 6 || len(rows[0]) != len(session.Columns) || rows[1][slices.Index(rows[0], "note")] != "'=1+1" || rows[5][0] != "6" {
		t.Errorf("got %q", rows)
	}

	var steps []session.Step
	check(t, HistoryJSON(&text, snapshot))
	check(t, json.Unmarshal(text.Bytes(), &steps))
	if len(steps) != 3 || !slices.Equal(steps[1].Removed, []int32{1, 2}) || !slices.Equal(steps[1].Created, []int32{6}) || steps[1].Undone || !steps[2].Undone {
		t.Errorf("got %s", &text)
	}
}
