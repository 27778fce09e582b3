package sorting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"winnow/compute"
	"winnow/recording"
	"winnow/sorting/cluster"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

// Recover looks for spikes of a curated unit that the set lacks, by matching pursuit with the
// curated templates of that unit and its neighbours. unitOf gives the unit of each of the set's
// spikes, negative if dropped. It returns the new spikes only, and takes none from another unit.
func Recover(ctx context.Context, device compute.Device, rec recording.Recording, model *Model, set *spikes.Set, unitOf []int32, unit int32, options Options) (*spikes.Set, error) {
	if model.plan == nil || len(set.Features) == 0 {
		return nil, errors.New("this sorting has no features to make a template from")
	}
	ids, groups := neighbourhood(set, unitOf, unit)
	target := int32(slices.Index(ids, unit))
	if target < 0 {
		return nil, fmt.Errorf("unit %d has no spikes", unit)
	}
	sorter := New(device, rec, options)
	defer sorter.Close()
	if err := sorter.prepare(model); err != nil {
		return nil, err
	}
	runner := sorter.runner
	local := *model
	local.templates = cluster.New(device, model.Space, runner.Retimer, &model.curves, set.Seconds(), 0).Fit(groups)
	stage, batches := sorter.begin(StageMatch, 1), runner.Batches(set.Spans...)
	found, done := &spikes.Set{Space: set.Space}, 0
	same := int64(doubleSeconds * set.Space.SampleRate)
	// claimed tells whether the set has a spike at that time which is this one, under any unit:
	// one of the neighbourhood that the new pursuit does not find beside it.
	claimed := func(part *spikes.Set, time int64) bool {
		first, _ := slices.BinarySearchFunc(set.Spikes, time-same, func(s spikes.Spike, t int64) int { return cmp.Compare(s.Time, t) })
		for i := first; i < len(set.Spikes) && set.Spikes[i].Time <= time+same; i++ {
			other := int32(slices.Index(ids, unitOf[i]))
			dropped := unitOf[i] < 0 && nearSite(set.Space, int(set.Spikes[i].Site), groups[target].Site)
			if other == target || dropped || other >= 0 && !slices.ContainsFunc(part.Spikes, func(s spikes.Spike) bool {
				return s.Unit == other && max(s.Time-set.Spikes[i].Time, set.Spikes[i].Time-s.Time) <= same
			}) {
				return true
			}
		}
		return false
	}
	err := match(ctx, runner, &local, batches, totalSamples(batches), func(part *spikes.Set) error {
		fresh := part.Select(func(s *spikes.Spike) bool { return s.Unit == target && !claimed(part, s.Time) })
		for i := range fresh.Spikes {
			fresh.Spikes[i].Unit = unit
		}
		found.Append(fresh)
		done++
		stage.reach(float64(done) / float64(len(batches)))
		return nil
	})
	return found, err
}

func nearSite(space *spikes.Space, a, b int) bool {
	return space.Sites[a].Group == space.Sites[b].Group && max(a-b, b-a) <= space.Window
}

// neighbourhood gives the units near one, itself included, each with a sample of its spikes.
func neighbourhood(set *spikes.Set, unitOf []int32, unit int32) (ids []int32, groups []cluster.Group) {
	const enoughWaveforms, fallbackSpikes = 30, 200
	space := set.Space
	siteOf := func(members []int) int {
		var sites []float32
		for _, i := range numeric.Spread(members, fallbackSpikes) {
			sites = append(sites, float32(set.Spikes[i].Site))
		}
		return int(numeric.Quantile(sites, 0.5))
	}
	var own []int
	for i, id := range unitOf {
		if id == unit {
			own = append(own, i)
		}
	}
	centre, members := siteOf(own), map[int32][]int{}
	for i, id := range unitOf {
		if id == unit || id >= 0 && nearSite(space, int(set.Spikes[i].Site), centre) {
			members[id] = append(members[id], i)
		}
	}
	size, sampled := space.WideWindow*spikes.Components, map[int32][]*cluster.Spike{}
	for i, waveform := range set.Waveforms {
		if id := unitOf[waveform.Spike]; members[id] != nil {
			sampled[id] = append(sampled[id], &cluster.Spike{
				Time: set.Spikes[waveform.Spike].Time, Counts: set.WideFeatures[i*size:][:size], Step: waveform.Step, First: waveform.FirstSite,
			})
		}
	}
	ids = slices.Sorted(maps.Keys(members))
	for _, id := range ids {
		if len(sampled[id]) < min(enoughWaveforms, len(members[id])) {
			sampled[id] = widened(set, numeric.Spread(members[id], fallbackSpikes))
		}
		groups = append(groups, cluster.Group{Spikes: sampled[id], Site: siteOf(members[id]), Share: float32(len(sampled[id])) / float32(len(members[id]))})
	}
	return ids, groups
}

// widened pads spikes' features to the size of a waveform's.
func widened(set *spikes.Set, members []int) (sample []*cluster.Spike) {
	const kept = spikes.FeatureComponents
	space := set.Space
	for _, i := range members {
		spike, counts := &set.Spikes[i], make([]int8, space.WideWindow*spikes.Components)
		for site := range space.Window {
			copy(counts[site*spikes.Components:], set.Features[(i*space.Window+site)*kept:][:kept])
		}
		sample = append(sample, &cluster.Spike{Time: spike.Time, Counts: counts, Step: spike.Step, First: int32(spike.FirstSite)})
	}
	return sample
}
