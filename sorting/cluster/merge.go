package cluster

import (
	"cmp"
	"context"
	"slices"

	"winnow/compute/simd"
	"winnow/sorting/numeric"
	"winnow/sorting/template"
)

// match is two units that look alike.
type match struct {
	a, b     *unit
	lag      int32   // retimes b to a
	distance float32 // squared, between their shapes, over their energy
	judged   bool
	same     bool
}

// merge joins units that are one neuron, the most alike first, and refits them.
func (c *Clusterer) merge(ctx context.Context, units []*unit) []*unit {
	var matches []*match
	for fresh := 0; fresh < len(units) && ctx.Err() == nil; {
		matches = append(matches, c.findMatches(units, fresh)...)
		numeric.Parallel(len(matches), func(i int) {
			if m := matches[i]; !m.judged && ctx.Err() == nil {
				m.same, m.judged = c.sameNeuron(m), true
			}
		})
		matches = slices.DeleteFunc(matches, func(m *match) bool { return !m.same })
		slices.SortStableFunc(matches, func(x, y *match) int { return cmp.Compare(x.distance, y.distance) })
		// A unit is joined only to its best partner, and only if it is that one's best too.
		seen, gone := map[*unit]bool{}, map[*unit]bool{}
		var joined []*unit
		for _, m := range matches {
			if !seen[m.a] && !seen[m.b] {
				gone[m.a], gone[m.b] = true, true
				joined = append(joined, m.join())
			}
			seen[m.a], seen[m.b] = true, true
		}
		matches = slices.DeleteFunc(matches, func(m *match) bool { return gone[m.a] || gone[m.b] })
		units = slices.DeleteFunc(units, func(u *unit) bool { return gone[u] })
		fresh = len(units)
		units = append(units, c.fitAll(ctx, joined)...)
	}
	return units
}

func (m *match) join() *unit {
	for _, spike := range m.b.spikes {
		spike.lag += m.lag
	}
	return &unit{spikes: interleave(m.a.spikes, m.b.spikes, func(x, y *Spike) bool { return x.Time < y.Time }), count: m.a.count + m.b.count}
}

// neighbours gives a function that lists, by index, the units within a window of a site.
func (c *Clusterer) neighbours(units []*unit) func(site int) []int {
	bySite := make([][]int, len(c.space.Sites))
	for i, u := range units {
		bySite[u.Site] = append(bySite[u.Site], i)
	}
	return func(site int) []int {
		first, end := c.space.GroupRange(site)
		return slices.Concat(bySite[max(site-c.space.Window, first):min(site+c.space.Window+1, end)]...)
	}
}

// findMatches compares each unit from fresh on with those before it.
func (c *Clusterer) findMatches(units []*unit, fresh int) []*match {
	near, found := c.neighbours(units), make([][]*match, len(units)-fresh)
	numeric.Parallel(len(found), func(i int) {
		u := units[fresh+i]
		for _, j := range near(u.Site) {
			if j >= fresh+i {
				continue
			}
			a, b := units[j], u
			if b.count > a.count {
				a, b = b, a
			}
			if m := c.compare(a, b); m != nil {
				found[i] = append(found[i], m)
			}
		}
	})
	return slices.Concat(found...)
}

// compare gives nil unless the units are alike in their spread over sites, their size and their shape.
func (c *Clusterer) compare(a, b *unit) *match {
	const leastProfileCosine, leastCosine, maxEnergyRatio = 0.88, 0.8, 4
	if placeA, placeB := nearestPlaces(a, b); numeric.Abs(c.shifts[placeA]-c.shifts[placeB]) > leapUM {
		return c.compareAcross(a, b, placeA, placeB)
	}
	wide, place := c.space.WideWindow, 0
	for p := range c.shifts {
		if a.doubts[p]+b.doubts[p] < a.doubts[place]+b.doubts[place] {
			place = p
		}
	}
	from, to := template.Overlap(a.First, wide, b.First, wide)
	if from == to {
		return nil
	}
	profileA, profileB := a.profiles[place*wide:][:wide], b.profiles[place*wide:][:wide]
	energyA, energyB := simd.Dot(profileA, profileA), simd.Dot(profileB, profileB)
	norms := numeric.Sqrt(energyA * energyB)
	if max(energyA, energyB) >= maxEnergyRatio*min(energyA, energyB) || simd.Dot(profileA[from-a.First:to-a.First], profileB[from-b.First:]) < leastProfileCosine*norms {
		return nil
	}
	lag, dot := c.retimer.Align(c.waveform(b, place), b.First, c.waveform(a, place), a.First, -c.maxLag, c.maxLag)
	if dot < leastCosine*norms {
		return nil
	}
	return &match{a: a, b: b, lag: lag, distance: shapeDistance(dot, energyA, energyB)}
}

// shapeDistance is a squared distance over the energy, in which size counts for a quarter.
func shapeDistance(dot, energyA, energyB float32) float32 {
	norms := numeric.Sqrt(energyA * energyB)
	return 2*(1-dot/norms) + 0.25*(energyA+energyB-2*norms)/norms
}

func (c *Clusterer) waveform(u *unit, place int) []float32 {
	waveform := make([]float32, c.space.WideWindow*components)
	u.At(waveform, c.curves, c.shifts[place])
	return waveform
}

// sameNeuron decides by the distance between the templates, the density between the clusters, and
// whether they share a refractory period.
func (c *Clusterer) sameNeuron(m *match) bool {
	const (
		// Clusters closer than this many squared deviations cannot be told apart.
		leastDistance = 6
		// Evidence, in nats, from which spike times outweigh the density.
		decisive = 6
		// burstShare is how far, as a share of the energy, a neuron's bursts may differ in shape.
		burstShare = 0.1
	)
	if c.refining && c.handsOver(m) {
		return true
	}
	first := c.space.WindowAround(m.a.Site, c.space.Window)
	a, distanceA := c.project(m.a, m.b, first, m.lag)
	b, distanceB := c.project(m.b, m.a, first, -m.lag)
	distance, energy := (distanceA+distanceB)/2, (m.a.energy+m.b.energy)/2
	evidence := logLikelihoodRatio(refractoriness(m.a.spikes, m.b.spikes, c.space.SampleRate))
	oneTrain := evidence > decisive || followsClosely(m.a.spikes, m.b.spikes, c.space.SampleRate) || followsClosely(m.b.spikes, m.a.spikes, c.space.SampleRate)
	if distance < leastDistance+shapeShare*energy || oneTrain && distance < leastDistance+burstShare*energy {
		return true
	}
	for i, place := range b.places {
		b.places[i] = 1 - place
	}
	valley := findValley(a, b)
	apart := valley.separates() || c.refining && valley.isWide() && areTwoTrains(m.a.spikes, m.b.spikes, c.space.SampleRate)
	return !apart
}

// project places own's spikes on the axis from own's template (0) to other's (1), at the shifts
// where both are known. Each spike is left out of own's fit, which would otherwise lean toward it.
// It also gives the templates' squared distance, less what their uncertainty explains.
func (c *Clusterer) project(own, other *unit, first int, lag int32) (side, float32) {
	const maxSpikes = 300
	doubtAt := func(place int) float32 { return own.doubts[place] + other.doubts[place] }
	best := doubtAt(c.place(own.fitted[0]))
	for _, spike := range own.fitted {
		best = min(best, doubtAt(c.place(spike)))
	}
	known := slices.DeleteFunc(slices.Clone(own.fitted), func(spike *Spike) bool { return doubtAt(c.place(spike)) > 3*best+1 })
	sample := numeric.Spread(known, maxSpikes)
	result := side{weight: own.count * float32(len(known)) / float32(len(own.fitted)*len(sample))}

	size, terms := c.space.Window*components, c.curves.Terms
	near, far := c.narrow(own, first, 0), c.narrow(other, first, lag)
	variances := c.narrow(&unit{Template: template.Template{First: own.First, Coefficients: own.variances}}, first, 0).Coefficients
	buffer := make([]float32, 5*size)
	features, mean, axis, hats, spare := buffer[:size], buffer[size:2*size], buffer[2*size:3*size], buffer[3*size:4*size], buffer[4*size:]
	var squares [template.MaxTerms]float32
	var distance float32
	for _, spike := range ahead(sample) {
		c.read(features, spare, spike, first)
		near.At(mean, c.curves, spike.shiftUM)
		far.At(axis, c.curves, spike.shiftUM)
		c.leverage(squares[:], own, spike.shiftUM)
		simd.Gemm(1, size, terms, squares[:], terms, variances, size, hats, size)
		simd.AddScaled(features, mean, -1)
		simd.AddScaled(axis, mean, -1)
		simd.AddScaled(mean, axis, 0.5)
		// Size varies within a neuron, so the part of a difference that lies along the mean counts less.
		discount := sizeSpread * sizeSpread / (1 + sizeSpread*sizeSpread*simd.Dot(mean, mean))
		along := simd.Dot(axis, mean)
		distance += (simd.Dot(axis, axis) - discount*along*along - doubtAt(c.place(spike))) / float32(len(sample))
		for f, variance := range hats {
			hat := min(variance/own.noise, 0.5)
			lean := features[f] * hat * (1 + 2*hat) // h/(1 − h), nearly
			features[f], axis[f] = features[f]+lean, axis[f]+lean
		}
		along = simd.Dot(axis, mean)
		result.places = append(result.places, (simd.Dot(features, axis)-discount*along*simd.Dot(features, mean))/(simd.Dot(axis, axis)-discount*along*along+1e-6))
	}
	return result, distance
}
