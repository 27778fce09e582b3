package sorting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"winnow/compute"
	"winnow/compute/simd"
	"winnow/recording"
	"winnow/sorting/cluster"
	"winnow/sorting/numeric"
	"winnow/sorting/pursuit"
	"winnow/sorting/spikes"
	"winnow/sorting/template"
)

// Describe gives another sorter's spikes what Match gives Winnow's: features with the neighbours
// subtracted, waveforms, places and amplitudes. times ascend; parts keep their order and units.
func Describe(ctx context.Context, device compute.Device, rec recording.Recording, times []int64, units []int32, options Options, emit func(*spikes.Set) error) (*Model, error) {
	if n := len(times); n > 0 && (times[0] < 0 || times[n-1] >= rec.Info().Samples) {
		return nil, fmt.Errorf("the spikes run from sample %d to %d, but the recording has %d samples: is it the right one?", times[0], times[n-1], rec.Info().Samples)
	}
	options.StartSeconds, options.DurationSeconds = 0, 0
	s := New(device, rec, options)
	defer s.Close()
	model, err := s.survey(ctx)
	if err != nil {
		return nil, err
	}
	if model.plan == nil {
		return nil, errors.New("no channel of the recording carries a signal")
	}
	l, err := s.newLearner(model)
	if err != nil {
		return nil, err
	}
	if !options.NoDrift {
		if _, _, err := l.watch(ctx, maxWatchSeconds/4, false); err != nil {
			return nil, err
		}
	}
	runner := s.runner
	k := newKnown(times, units)
	stage, batches := s.begin(StageRefine, len(k.ids)), l.batches
	if model.templates, err = k.templates(ctx, l, batches); err != nil {
		return nil, err
	}
	stage.end()
	stage = s.begin(StageMatch, len(k.ids))
	describer := newDescriber(model, runner.Retimer, totalSamples(batches))
	if err := pursuit.Each(ctx, runner, model.bank(), batches, func(w *pursuit.Worker) (*spikes.Set, error) {
		return k.describe(w, describer)
	}, func(i int, part *spikes.Set) error {
		stage.reach(float64(i+1) / float64(len(batches)))
		return emit(part)
	}); err != nil {
		return nil, err
	}
	stage.end()
	return model, nil
}

// known is another sorter's spikes.
type known struct {
	times  []int64
	units  []int32
	ids    []int32 // by template
	counts []int
	index  map[int32]int32 // template by id
}

func newKnown(times []int64, units []int32) *known {
	k := &known{times: times, units: units, index: map[int32]int32{}}
	for _, id := range units {
		i, seen := k.index[id]
		if !seen {
			i, k.index[id], k.ids, k.counts = int32(len(k.ids)), int32(len(k.ids)), append(k.ids, id), append(k.counts, 0)
		}
		k.counts[i]++
	}
	return k
}

func (k *known) within(span spikes.Span) (first, end int) {
	first, _ = slices.BinarySearch(k.times, span.First)
	end, _ = slices.BinarySearch(k.times, span.End)
	return first, end
}

// choose picks up to limit spikes of each unit, from few batches scattered over the recording.
func (k *known) choose(batches []spikes.Span, limit int) (chosen []spikes.Span, picks map[int64][]int) {
	shuffled, taken := slices.Clone(batches), make([]int, len(k.ids))
	slices.SortFunc(shuffled, func(a, b spikes.Span) int {
		return cmp.Compare(numeric.Uniform(uint64(a.First)), numeric.Uniform(uint64(b.First)))
	})
	picks = map[int64][]int{}
	for _, batch := range shuffled {
		first, end := k.within(batch)
		if !slices.ContainsFunc(k.units[first:end], func(id int32) bool { return taken[k.index[id]] < limit/4 }) {
			continue
		}
		chosen = append(chosen, batch)
		for i := first; i < end; i++ {
			if unit := k.index[k.units[i]]; taken[unit] < limit {
				taken[unit], picks[batch.First] = taken[unit]+1, append(picks[batch.First], i)
			}
		}
	}
	return chosen, picks
}

// findSites gives the site where each unit's mean is largest.
func (k *known) findSites(ctx context.Context, runner *pursuit.Runner, batches []spikes.Span) ([]int, error) {
	const spikesPerUnit, components = 48, 4
	space := runner.Space
	sites, wide := len(space.Sites), space.WideWindow
	var firsts []int32
	for first := 0; first < sites; first += wide {
		firsts = append(firsts, int32(min(first, sites-wide)))
	}
	chosen, picks := k.choose(batches, spikesPerUnit)
	size := len(firsts) * wide * components
	sums, values := make([]float32, len(k.ids)*size), make([]float32, wide*components)
	err := pursuit.Each(ctx, runner, &pursuit.Bank{}, chosen, func(w *pursuit.Worker) (pursuit.Features, error) {
		var requests []compute.Request
		for _, i := range picks[w.Batch.First] {
			for _, first := range firsts {
				fit := compute.Fit{Unit: compute.NoUnit, Tick: w.Tick(k.times[i])}
				requests = append(requests, compute.Request{Fit: fit, First: first, Group: compute.Range{End: int32(sites)}})
			}
		}
		return w.Features(requests, wide, components)
	}, func(batch int, features pursuit.Features) error {
		for j := range features.Steps {
			unit := int(k.index[k.units[picks[chosen[batch].First][j/len(firsts)]]])
			features.Widen(values, j)
			simd.AddScaled(sums[unit*size+j%len(firsts)*len(values):][:len(values)], values, 1)
		}
		return nil
	})
	found, energies := make([]int, len(k.ids)), make([]float32, len(firsts)*wide)
	for unit := range found {
		template.SiteEnergies(energies, sums[unit*size:], components)
		best := slices.Index(energies, slices.Max(energies))
		found[unit] = int(firsts[best/wide]) + best%wide
	}
	return found, err
}

func (k *known) templates(ctx context.Context, l *learner, batches []spikes.Span) ([]template.Template, error) {
	const spikesPerUnit = 300
	sites, err := k.findSites(ctx, l.runner, batches)
	if err != nil {
		return nil, err
	}
	groups := make([]cluster.Group, len(k.ids))
	chosen, picks := k.choose(batches, spikesPerUnit)
	if err := pursuit.Each(ctx, l.runner, &pursuit.Bank{}, chosen, func(w *pursuit.Worker) (sampled, error) {
		s := sampler{worker: w, space: l.model.Space}
		for _, i := range picks[w.Batch.First] {
			unit := k.index[k.units[i]]
			s.add(compute.Fit{Unit: compute.NoUnit, Tick: w.Tick(k.times[i])}, sites[unit], unit)
		}
		return s.take()
	}, func(_ int, s sampled) error {
		s.addTo(groups)
		return nil
	}); err != nil {
		return nil, err
	}
	for unit := range groups {
		groups[unit].Site, groups[unit].Share = sites[unit], float32(len(groups[unit].Spikes))/float32(k.counts[unit])
	}
	m := l.model
	return cluster.New(l.device, m.Space, l.runner.Retimer, &m.curves, totalSamples(batches)/m.Space.SampleRate, 0).Fit(groups), nil
}

// describe takes each spike's neighbours off it at their templates' size.
func (k *known) describe(w *pursuit.Worker, d *describer) (*spikes.Set, error) {
	space, reach := d.model.Space, int64(d.model.Space.Length*2/3)
	first, end := k.within(w.Batch)
	before, after := k.within(spikes.Span{First: w.Batch.First - reach, End: w.Batch.End + reach})
	fits := make([]compute.Fit, after-before)
	for i := range fits {
		fits[i] = compute.Fit{Unit: k.index[k.units[before+i]], Tick: w.Tick(k.times[before+i]), Scale: -1}
	}
	list := make([]found, end-first)
	for i := range list {
		own := first - before + i
		list[i] = found{Fit: fits[own], pending: []compute.Fit{}}
		from, to := k.within(spikes.Span{First: k.times[first+i] - reach, End: k.times[first+i] + reach})
		for j := from - before; j < to-before; j++ {
			if j != own && nearSite(space, d.model.templates[fits[j].Unit].Site, d.model.templates[fits[own].Unit].Site) {
				list[i].pending = append(list[i].pending, fits[j])
			}
		}
	}
	part, err := d.describe(w, list)
	if err != nil {
		return nil, err
	}
	for i := range part.Spikes {
		part.Spikes[i].Unit = k.units[first+i]
	}
	return part, nil
}
