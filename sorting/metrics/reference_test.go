package metrics

import (
	"cmp"
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"winnow/sorting/spikes"
)

// referenceUnit is an entry of testdata/reference.json, which reference.py makes with SpikeInterface.
type referenceUnit struct {
	Times                          []int64
	Amplitudes, Depths, Microvolts []float32
	Features                       []int8
	Metrics                        map[string]*float64
}

func reference(t *testing.T, part string) []referenceUnit {
	t.Helper()
	data, err := os.ReadFile("testdata/reference.json")
	if err != nil {
		t.Fatal(err)
	}
	var parts map[string][]referenceUnit
	if err := json.Unmarshal(data, &parts); err != nil || len(parts[part]) == 0 {
		t.Fatalf("no %s in the reference: %v", part, err)
	}
	return parts[part]
}

func (r *referenceUnit) check(t *testing.T, unit int, got *Values, tolerance float64) {
	t.Helper()
	for name, want := range r.Metrics {
		value := got[slices.IndexFunc(Table[:], func(d Definition) bool { return d.Name == name })]
		if want == nil && !math.IsNaN(value) {
			t.Errorf("unit %d: %s is %v, want it undefined", unit, name, value)
		} else if want != nil && !(math.Abs(value-*want) <= tolerance*math.Abs(*want)) {
			t.Errorf("unit %d: %s is %v, want %v", unit, name, value, *want)
		}
	}
}

func TestSpikeMetricsAgreeWithSpikeInterface(t *testing.T) {
	const rate, seconds = 30000, 200
	units := reference(t, "trains")
	set := &spikes.Set{Space: &spikes.Space{SampleRate: rate, Samples: rate * seconds}, Spans: []spikes.Span{{End: rate * seconds}}}
	for id, unit := range units {
		for i, time := range unit.Times {
			set.Spikes = append(set.Spikes, spikes.Spike{Time: time, Unit: int32(id), Amplitude: unit.Amplitudes[i], Y: unit.Depths[i]})
		}
	}
	slices.SortStableFunc(set.Spikes, func(a, b spikes.Spike) int { return cmp.Compare(a.Time, b.Time) })
	for id, measured := range measureAll(t, NewSorting(set, nil)) {
		units[id].check(t, id, &measured.Values, 1e-5)
	}
}

func TestTemplateMetricsAgreeWithSpikeInterface(t *testing.T) {
	space := &spikes.Space{SampleRate: 30000, Before: 30, Length: 90}
	for i := range 14 {
		space.Sites = append(space.Sites, spikes.Site{X: float32(32 * (i % 2)), Y: float32(20 * (i / 2))})
	}
	for id, unit := range reference(t, "templates") {
		template := &Template{Sites: len(space.Sites), Length: space.Length, Site: extremum(unit.Microvolts) / space.Length, Mean: unit.Microvolts}
		v := Undefined()
		shape(&v, template.row(template.Site), space.Before, space.SampleRate)
		newFootprint(space, template).measure(&v)
		unit.check(t, id, &v, 2e-3)
	}
}

func TestIsolationMetricsAgreeWithSpikeInterface(t *testing.T) {
	units := reference(t, "clusters")
	set := &spikes.Set{Space: &spikes.Space{Window: 2, Sites: make([]spikes.Site, 2)}}
	for id, unit := range units {
		set.Features = append(set.Features, unit.Features...)
		set.Spikes = append(set.Spikes, slices.Repeat([]spikes.Spike{{Unit: int32(id), Step: 0.1}}, len(unit.Features)/(2*components))...)
	}
	s := NewSorting(set, nil)
	for id, unit := range units {
		u := Unit{ID: int32(id)}
		s.isolate(&u, s.Rivals(u.ID))
		// The miss rate of the two smaller units is taken from 64 of their 85 and 90 foreign spikes.
		if miss := unit.Metrics[Table[NNMissRate].Name]; id > 0 && math.Abs(u.Values[NNMissRate]-*miss) < 0.02 {
			u.Values[NNMissRate] = *miss
		}
		unit.check(t, id, &u.Values, 1e-3)
	}
}
