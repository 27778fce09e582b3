package sorting

import (
	"context"
	"slices"

	"winnow/compute"
	"winnow/sorting/cluster"
	"winnow/sorting/drift"
	"winnow/sorting/numeric"
	"winnow/sorting/pursuit"
	"winnow/sorting/spikes"
	"winnow/sorting/template"
)

// About this many spikes are kept for clustering, which bounds its memory and time.
const peaksPerSite, spikesPerUnit = 3000, 1500

func totalSamples(spans []spikes.Span) (samples float64) {
	for _, span := range spans {
		samples += float64(span.End - span.First)
	}
	return samples
}

// spreadBatches picks evenly spaced batches that hold about that many samples.
func spreadBatches(batches []spikes.Span, samples float64) []spikes.Span {
	return numeric.Spread(batches, max(int(min(samples/max(totalSamples(batches), 1), 1)*float64(len(batches))+0.5), 1))
}

// drawn decides by a spike's time and place alone whether it falls in a sample of that share.
func drawn(seed uint64, time int64, key int32, share float32) bool {
	return numeric.Uniform(seed<<48^uint64(time)<<16^uint64(key)) < float64(share)
}

// sampled is the spikes that one batch adds to a sample.
type sampled struct {
	spikes []cluster.Spike
	groups []int32
}

// sampler requests spikes' wide features from a worker.
type sampler struct {
	worker   *pursuit.Worker
	space    *spikes.Space
	requests []compute.Request
	groups   []int32
}

func (s *sampler) add(fit compute.Fit, site int, group int32) {
	s.requests, s.groups = append(s.requests, s.worker.Request(fit, site, s.space.WideWindow)), append(s.groups, group)
}

func (s *sampler) take() (sampled, error) {
	features, err := s.worker.Features(s.requests, s.space.WideWindow, spikes.Components)
	if err != nil {
		return sampled{}, err
	}
	out := sampled{make([]cluster.Spike, len(s.requests)), s.groups}
	for i, request := range s.requests {
		out.spikes[i] = cluster.Spike{Time: s.worker.Time(request.Fit.Tick), Counts: features.Of(i), Step: features.Steps[i], First: request.First, Unit: request.Fit.Unit}
	}
	return out, nil
}

func (s sampled) addTo(groups []cluster.Group) {
	for i, group := range s.groups {
		groups[group].Spikes = append(groups[group].Spikes, &s.spikes[i])
	}
}

// peakGroups gives each site an empty group, whose share is set from the peaks of a few batches.
func (l *learner) peakGroups(ctx context.Context, seeding []spikes.Span) ([]cluster.Group, error) {
	groups := make([]cluster.Group, len(l.model.Space.Sites))
	trial, counts := spreadBatches(seeding, min(l.seconds(seeding)/30, 10)*l.model.Space.SampleRate), make([]float64, len(groups))
	weight := totalSamples(seeding) / totalSamples(trial)
	err := pursuit.Each(ctx, l.runner, &pursuit.Bank{}, trial, func(w *pursuit.Worker) ([]compute.Event, error) {
		events, err := w.Detect()
		return l.clearPeaks(w, events), err
	}, func(_ int, events []compute.Event) error {
		for _, event := range events {
			counts[event.Site] += weight
		}
		return nil
	})
	for site := range groups {
		// Drift moves spikes between sites, so a site may become as busy as those next to it.
		expected := max(counts[site], slices.Max(counts[max(site-1, 0):min(site+2, len(counts))])/2, 1)
		groups[site] = cluster.Group{Site: site, Share: float32(min(l.perSite(peaksPerSite)/expected, 1))}
	}
	return groups, err
}

// perSite raises an allowance where there are few sites, each of which then sees many neurons,
// and lowers it where there are so many that the sample would not fit in memory.
func (l *learner) perSite(allowance float64) float64 {
	sites := float64(len(l.model.Space.Sites))
	return allowance * min(max(16/sites, 1), 768/sites)
}

// clearPeaks copies the batch's own unfitted events that stand out.
func (l *learner) clearPeaks(w *pursuit.Worker, events []compute.Event) (peaks []compute.Event) {
	for i, event := range events {
		if event.Fit.Unit == compute.NoUnit && w.Owns(event.Fit.Tick) && standsOut(l.runner.Coupling, events, i) {
			peaks = append(peaks, event)
		}
	}
	return peaks
}

// samplePeaks detects spikes. It gives a sample of the seeding batches' by site, and the places of
// all by group of sites.
func (l *learner) samplePeaks(ctx context.Context, watched, seeding []spikes.Span, progress func(float64)) ([]cluster.Group, [][]drift.Point, error) {
	type result struct {
		sampled
		points [][]drift.Point
	}
	groups, err := l.peakGroups(ctx, seeding)
	if err != nil {
		return nil, nil, err
	}
	space, seeds := l.model.Space, make(map[int64]bool, len(seeding))
	for _, batch := range seeding {
		seeds[batch.First] = true
	}
	points := make([][]drift.Point, space.Sites[len(space.Sites)-1].Group+1)
	err = pursuit.Each(ctx, l.runner, &pursuit.Bank{}, watched, func(w *pursuit.Worker) (out result, err error) {
		events, err := w.Detect()
		if err != nil {
			return out, err
		}
		peaks, s := l.clearPeaks(w, events), sampler{worker: w, space: space}
		for _, peak := range peaks {
			if seeds[w.Batch.First] && drawn(l.options.Seed, w.Time(peak.Tick), peak.Site, groups[peak.Site].Share) {
				s.add(peak.Fit, int(peak.Site), peak.Site)
			}
		}
		if out.sampled, err = s.take(); err != nil {
			return out, err
		}
		out.points, err = l.locate(w, peaks, len(points))
		return out, err
	}, func(i int, r result) error {
		r.addTo(groups)
		for group := range points {
			points[group] = append(points[group], r.points[group]...)
		}
		progress(float64(i+1) / float64(len(watched)))
		return nil
	})
	return groups, points, err
}

func (l *learner) locate(w *pursuit.Worker, peaks []compute.Event, groups int) ([][]drift.Point, error) {
	const components = 4
	space, requests := l.model.Space, make([]compute.Request, len(peaks))
	for i, peak := range peaks {
		requests[i] = w.Request(peak.Fit, int(peak.Site), space.Window)
	}
	features, err := w.Features(requests, space.Window, components)
	if err != nil {
		return nil, err
	}
	points, values := make([][]drift.Point, groups), make([]float32, features.Size)
	for i, peak := range peaks {
		features.Widen(values, i)
		point := drift.Point{Seconds: float32(float64(w.Time(peak.Tick)-l.model.span.First) / space.SampleRate)}
		if point.X, point.Y, point.Size = template.Locate(space, values, int(requests[i].First), components); point.Size > 0 {
			group := space.Sites[peak.Site].Group
			points[group] = append(points[group], point)
		}
	}
	return points, nil
}

// learningSchedule bars two fits at nearly one place and time. A neuron that has no template yet
// then keeps its whole waveform, where it would otherwise be explained as a sum of others.
var learningSchedule = pursuit.Schedule{Rounds: []int{2, 2}, Exclusion: 0.3}

// sampleMatches runs matching pursuit. It gives a sample of each unit's spikes, with their
// neighbours subtracted, and of each site's peaks that no template explains; and the times of all.
func (l *learner) sampleMatches(ctx context.Context, batches []spikes.Span, progress func(float64)) ([]cluster.Group, *cluster.Raster, error) {
	const (
		// leastStrength passes over the peaks that are too faint to make a unit.
		leastStrength = 1.8
		// All units are sampled in the same stretches, so that their spike trains can be compared.
		stretchSeconds = 0.2
	)
	space, units, seconds := l.model.Space, l.model.Units(), l.seconds(batches)
	groups := make([]cluster.Group, units, units+len(space.Sites))
	for i, t := range l.model.templates {
		groups[i] = cluster.Group{Site: t.Site, Matched: true, Share: float32(min(l.perSite(spikesPerUnit)/(float64(t.RateHz)*seconds), 1))}
	}
	for site := range space.Sites {
		groups = append(groups, cluster.Group{Site: site, Share: 1})
	}
	type result struct {
		sampled
		firings []cluster.Firing
	}
	stretch := int64(stretchSeconds * space.SampleRate)
	firings := make([][]cluster.Firing, len(batches))
	err := pursuit.Each(ctx, l.runner, l.model.bank(), batches, func(w *pursuit.Worker) (out result, err error) {
		events, err := w.Pursue(learningSchedule)
		if err != nil {
			return out, err
		}
		s, coupling := sampler{worker: w, space: space}, l.runner.Coupling
		for i, event := range events {
			group, time := event.Fit.Unit, w.Time(event.Fit.Tick)
			if !w.Owns(event.Fit.Tick) {
				continue
			}
			if group == compute.NoUnit {
				if event.Strength >= leastStrength && !isBarred(coupling, events, i) && standsOut(coupling, events, i) {
					s.add(event.Fit, int(event.Site), int32(units)+event.Site)
				}
				continue
			}
			out.firings = append(out.firings, cluster.Firing{Time: time, Unit: group, Gain: event.Fit.Gain})
			if drawn(l.options.Seed, time/stretch, 0, groups[group].Share) && !isRemnant(coupling, events, i) {
				s.add(event.Fit, groups[group].Site, group)
			}
		}
		out.sampled, err = s.take()
		return out, err
	}, func(i int, r result) error {
		r.addTo(groups)
		firings[i] = r.firings
		progress(float64(i+1) / float64(len(batches)))
		return nil
	})
	return groups, cluster.NewRaster(slices.Concat(firings...), units), err
}
