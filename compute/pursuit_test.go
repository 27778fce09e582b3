package compute_test

import (
	"math"
	"slices"
	"testing"

	"winnow/compute"
)

func eachScene(t *testing.T, test func(*scene)) {
	eachCase(t, sceneSizes, func(r rig, size sceneSize) { test(newScene(r, size)) })
}

func parabolaTop(before, middle, after float64) (offset, height float64) {
	if bend := 2*middle - before - after; bend > 0 {
		offset = (after - before) / (2 * bend)
	}
	return offset, middle + (after-before)*offset/4
}

func roundHalfUp(x float64) int32 { return int32(math.Floor(x + 0.5)) }

func TestPeaks(t *testing.T) {
	eachScene(t, func(s *scene) {
		const stride = 1024
		k := compute.Peaks{Geometry: &s.geometry, Lead: -131, First: 37, End: s.rows*compute.CellSamples - 21, Events: s.events()}
		energy := s.normals(s.sites * stride)
		for i, x := range energy {
			energy[i] = float32(math.Round(math.Exp(float64(x))*2) / 8) // coarse, so that there are ties
		}
		for _, e := range s.each {
			energy[int(e.Site)*stride+int(e.Sample)-k.Lead] = float32(s.IntN(12))
		}
		k.Energy = compute.Signal{Buffer: guard(s.rig, energy), Stride: stride}
		for _, pass := range []struct {
			near, shadow int
			reset        bool
		}{{9, 40, false}, {1, 1, false}, {3, 64, true}} {
			k.Near, k.Shadow, k.Reset = pass.near, pass.shadow, pass.reset
			s.stream.Run(k)
			for cell := range s.counts {
				s.rebuild(cell, k, func(site, sample int) float32 { return energy[site*stride+sample-k.Lead] })
			}
			s.expectEvents(k.Events, 0)
		}
	})
}

func (s *scene) rebuild(cell int, k compute.Peaks, energy func(site, sample int) float32) {
	old := slices.Clone(s.slots[cell*compute.CellEvents:][:s.counts[cell]])
	if k.Reset {
		old = nil
	}
	events := slices.DeleteFunc(slices.Clone(old), func(e compute.Event) bool { return e.Fit.Unit == compute.NoUnit })
	for i := range compute.CellSites * compute.CellSamples {
		site := cell%s.columns*compute.CellSites + i/compute.CellSamples
		sample := cell/s.columns*compute.CellSamples + i%compute.CellSamples
		if site >= s.sites || sample < k.First || sample >= k.End || !s.isPeak(k, energy, site, sample) {
			continue
		}
		none := compute.Fit{Unit: compute.NoUnit}
		e := compute.Event{Sample: int32(sample), Site: int32(site), Fit: none, Other: none, Stale: 1}
		for _, earlier := range old {
			if earlier.Fit.Unit == compute.NoUnit && earlier.Sample == e.Sample && earlier.Site == e.Site {
				e = earlier
			}
		}
		e.Strength = energy(site, sample)
		offset, _ := parabolaTop(float64(energy(site, sample-1)), float64(e.Strength), float64(energy(site, sample+1)))
		e.Tick = e.Sample*compute.Ticks + roundHalfUp(offset*compute.Ticks)
		events = append(events, e)
	}
	s.counts[cell] = int32(copy(s.slots[cell*compute.CellEvents:][:compute.CellEvents], events))
}

func (s *scene) isPeak(k compute.Peaks, energy func(site, sample int) float32, site, sample int) bool {
	value := energy(site, sample)
	for other := 0; other < s.sites && value > 1; other++ {
		for at := sample - k.Near; at <= sample+k.Near && s.spaceCoupling(site, other-site) >= compute.NearCoupling; at++ {
			if rival := energy(other, at); rival > value || rival == value && (other < site || other == site && at < sample) {
				return false
			}
		}
	}
	for at := sample - k.Shadow; at <= sample+k.Shadow; at++ {
		if energy(site, at) > 2*value {
			return false
		}
	}
	return value > 1
}

func TestScore(t *testing.T) {
	eachScene(t, func(s *scene) {
		proposals := 0
		for _, exclusion := range []float32{1, 0.3} {
			s.makeEvents()
			events := s.events()
			s.stream.Run(compute.Score{Geometry: &s.geometry, Templates: s.templates, Residual: s.residual, Events: events, Exclusion: exclusion})
			for _, e := range s.each {
				scored := e.Stale != 0
				if scored || e.Accepted != 0 {
					e.Stale, e.Accepted, e.Improvement = 0, 0, 0
				}
				for _, other := range s.each {
					if e.Fit.Unit == compute.NoUnit && other.Fit.Unit != compute.NoUnit && s.coupling(e, other) > float64(exclusion) {
						scored = false
					}
				}
				if scored {
					s.propose(e)
					proposals += int(min(e.Improvement, 1))
				}
			}
			s.expectEvents(events, 1e-4)
		}
		if proposals == 0 {
			s.Fatal("the scene has nothing to propose")
		}
	})
}

// lagged is the scored features of an event's window, by site, lag and component.
func (s *scene) lagged(at compute.Fit, first int) [][compute.Lags][compute.ScoredComponents]float64 {
	const width = compute.Lags * compute.ScoredComponents
	lagged := make([][compute.Lags][compute.ScoredComponents]float64, s.window)
	for site := range lagged {
		for component := range compute.Components {
			feature := s.feature(at, first+site, component)
			for i, shift := range s.shifts[component*width:][:width] {
				lagged[site][i/compute.ScoredComponents][i%compute.ScoredComponents] += feature * float64(shift)
			}
		}
	}
	return lagged
}

func (s *scene) propose(e *compute.Event) {
	at, first := e.Fit, int(s.windows[e.Site])
	if at.Unit == compute.NoUnit {
		at.Tick = e.Tick
	}
	lagged := s.lagged(at, first)
	e.Other = compute.Fit{Unit: compute.NoUnit}
	for _, id := range s.candidatesAt(e.Site) {
		var dots [compute.Lags]float64
		var energy float64
		for i := range s.window * compute.ScoredComponents {
			site, component := i/compute.ScoredComponents, i%compute.ScoredComponents
			value := s.template(id, first+site, component)
			energy += value * value
			for lag := range dots {
				dots[lag] += value * lagged[site][lag][component]
			}
		}
		unit := s.units[id]
		stiffness := float64(unit.Stiffness)
		gain := func(a, dot float64) float32 {
			return float32(2*a*dot - a*a*energy - stiffness*(a-1)*(a-1) - float64(unit.Penalty))
		}
		if id == e.Fit.Unit {
			e.Fit.Gain = gain(float64(e.Fit.Scale), dots[compute.Lags/2])
		}
		offset, dot := 0.0, slices.Max(dots[:])
		lag := slices.Index(dots[:], dot)
		if lag > 0 && lag < compute.Lags-1 {
			offset, dot = parabolaTop(dots[lag-1], dot, dots[lag+1])
		}
		scale := min(max((dot+stiffness)/(energy+stiffness), float64(unit.MinScale)), float64(unit.MaxScale))
		tick := at.Tick + roundHalfUp((float64(lag-compute.Lags/2)+offset)*sceneLagTicks)
		if away := tick - e.Sample*compute.Ticks; gain(scale, dot) > e.Other.Gain && max(away, -away) <= compute.MaxWander*compute.Ticks {
			e.Other = compute.Fit{Unit: id, Tick: tick, Scale: float32(scale), Gain: gain(scale, dot)}
		}
	}
	if improvement := e.Other.Gain - e.Fit.Gain; improvement > compute.MinImprovement {
		e.Improvement = improvement
	}
}

func TestSelect(t *testing.T) {
	eachScene(t, func(s *scene) {
		for _, e := range s.each {
			e.Accepted = 0
		}
		events := s.events()
		s.stream.Run(compute.Select{Geometry: &s.geometry, Events: events})
		for own, e := range s.each {
			accepted := e.Improvement > 0
			for slot, other := range s.each {
				better := other.Improvement > e.Improvement || other.Improvement == e.Improvement && slot < own
				if better && s.coupling(e, other)*float64(other.Improvement) > compute.BlockingShare*float64(e.Improvement) {
					accepted = false
				}
			}
			if accepted {
				e.Accepted, e.Fit, e.Other = 1, e.Other, e.Fit
			}
		}
		s.expectEvents(events, 0)
	})
}

func (s *scene) add(fit compute.Fit, sign float64) {
	if fit.Unit == compute.NoUnit {
		return
	}
	for site := range s.sites {
		for component := range compute.Components {
			weight, waveform := sign*float64(fit.Scale)*s.template(fit.Unit, site, component), s.waveform(fit, site)
			for t := 0; t < s.length && weight != 0; t++ {
				waveform[t] += weight * s.shape(fit, t, component)
			}
		}
	}
}

func TestSubtract(t *testing.T) {
	eachScene(t, func(s *scene) {
		for _, e := range s.each {
			e.Stale = s.Int32N(5) / 4
		}
		events := s.events()
		s.stream.Run(compute.Subtract{Geometry: &s.geometry, Templates: s.templates, Residual: s.residual, Events: events})
		for _, e := range s.each {
			if e.Accepted == 0 {
				continue
			}
			s.add(e.Other, 1)
			s.add(e.Fit, -1)
			moved := e.Fit.Tick - e.Other.Tick
			if e.Other.Unit == compute.NoUnit {
				moved = e.Fit.Tick - e.Tick
			}
			if e.Fit.Unit != compute.NoUnit && max(moved, -moved) > 2*sceneLagTicks {
				e.Stale = 1
			}
			for _, other := range s.each {
				if s.coupling(e, other)*float64(e.Improvement) > compute.StaleEnergy {
					other.Stale = 1
				}
			}
		}
		s.expect(s.residual, s.signal, 1e-5)
		s.expectEvents(events, 0)
	})
}

func TestCollect(t *testing.T) {
	long := sceneSizes[2]
	long.rows = 128 // exactly two workgroups' worth of cells
	eachCase(t, []sceneSize{sceneSizes[0], long}, func(r rig, size sceneSize) {
		s := newScene(r, size)
		var all []compute.Event
		for _, e := range s.each {
			all = append(all, *e)
		}
		for _, part := range [][2]int{{0, len(all) + 3}, {5, len(all) / 2}, {len(all) - 2, 7}, {len(all) + 1, 1}} {
			skip, want := part[0], make([]compute.Event, part[1])
			list, count := guard(r, want), guard(r, []int32{-1})
			s.stream.Run(compute.Collect{Events: s.events(), Skip: skip, List: compute.Shorten(list, len(want)), Count: count})
			copy(want, all[min(skip, len(all)):])
			if got := fetch(r, count)[0]; int(got) != len(all) || !slices.Equal(fetch(r, list), want) {
				r.Fatalf("from %d with room for %d: counted %d of %d, or listed others", skip, len(want), got, len(all))
			}
		}
	})
}

func TestFeatures(t *testing.T) {
	eachScene(t, func(s *scene) {
		var requests []compute.Request
		for _, e := range s.each {
			fit := e.Fit
			if fit.Unit == compute.NoUnit {
				fit.Tick = e.Tick
			}
			group := compute.Range{First: e.Site - s.Int32N(40), End: e.Site + 1 + s.Int32N(40)}
			requests = append(requests, compute.Request{Fit: fit, First: s.around(int(e.Site), s.wide), Group: group})
		}
		for _, components := range []int{5, compute.Components} {
			stride := compute.FeatureStride(s.wide, components)
			k := compute.Features{
				Geometry: &s.geometry, Templates: s.templates, Residual: s.residual, Requests: guard(s.rig, requests), Count: len(requests),
				Sites: s.wide, Components: components,
				Counts: guard(s.rig, make([]int8, len(requests)*stride)), Steps: guard(s.rig, make([]float32, len(requests))),
			}
			s.stream.Run(k)
			counts, steps := fetch(s.rig, k.Counts), fetch(s.rig, k.Steps)
			for i, request := range requests {
				s.expectFeatures(request, components, counts[i*stride:][:s.wide*components], steps[i])
			}
		}
	})
}

func (s *scene) expectFeatures(request compute.Request, components int, counts []int8, step float32) {
	var largest float64
	for i, count := range counts {
		var want float64
		if site := request.First + int32(i/components); site >= request.Group.First && site < request.Group.End {
			want = s.feature(request.Fit, int(site), i%components)
		}
		if largest = max(largest, math.Abs(want)); !(math.Abs(float64(count)-want/float64(step)) <= 0.501) {
			s.Fatalf("%+v: feature %d is %d × %g, want %g", request, i, count, step, want)
		}
	}
	if !within(127*step, largest, 1e-5) {
		s.Fatalf("%+v: the step is %g for a largest feature of %g", request, step, largest)
	}
}
