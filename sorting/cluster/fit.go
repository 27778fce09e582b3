package cluster

import (
	"context"
	"slices"

	"winnow/compute/simd"
	"winnow/sorting/numeric"
	"winnow/sorting/pursuit"
	"winnow/sorting/template"
)

const (
	// Spikes that a template is fitted to while clustering, and in the end.
	workingSpikes, finalSpikes = 400, 2000
	// sizeSpread is the usual deviation of a neuron's spikes in size, as a share of their mean.
	sizeSpread = 0.12
	// shapeShare is the part of a spike's energy by which it usually strays from its neuron's shape.
	shapeShare = 0.01
)

// unit is a cluster with its fitted template.
type unit struct {
	template.Template
	spikes []*Spike // by time
	count  float32  // how many spikes those stand for

	fitted []*Spike
	// The posterior variance of feature f at a shift is Σj (axes·terms)j² × variances[j][f].
	axes      []float32 // Terms × Terms
	variances []float32 // Terms × features
	noise     float32   // variance of one feature of one spike
	// By Clusterer.shifts: the summed posterior variance, and the waveform's size on each site.
	doubts   []float32
	profiles []float32
	presence []float32 // the share of its spikes there
	seenAt   []int     // the places where it fired
	energy   float32   // mean over its spikes' shifts
}

// fitAll fits the units that are not fitted yet.
func (c *Clusterer) fitAll(ctx context.Context, units []*unit) []*unit {
	numeric.Parallel(len(units), func(i int) {
		if u := units[i]; u.fitted == nil && ctx.Err() == nil {
			c.anchor(u)
			c.fit(u, workingSpikes)
		}
	})
	if ctx.Err() != nil {
		return nil
	}
	return units
}

// anchor centres a unit on the site and time at which the detector finds its mean strongest.
func (c *Clusterer) anchor(u *unit) {
	wide, sample := c.space.WideWindow, numeric.Spread(u.spikes, 96)
	firsts := make([]float32, len(sample))
	for i, spike := range sample {
		firsts[i] = float32(spike.First)
	}
	first := int(numeric.Quantile(firsts, 0.5))
	mean, features, spare := make([]float32, wide*components), make([]float32, wide*components), make([]float32, wide*components)
	for _, spike := range ahead(sample) {
		c.read(features, spare, spike, first)
		simd.AddScaled(mean, features, 1)
	}
	lags := numeric.RoundUp(int(2*c.maxLag/c.retimer.LagTicks)+1, 8)
	lagOf := func(i int) int32 { return int32(i-lags/2) * c.retimer.LagTicks }
	leading, responses, pooled := make([]float32, components*lags), make([]float32, wide*lags), make([]float32, lags)
	for i := range leading {
		leading[i] = c.retimer.Matrix(lagOf(i % lags))[i/lags*components]
	}
	simd.Gemm(wide, lags, components, mean, components, leading, lags, responses, lags)
	for i := range responses {
		responses[i] *= responses[i]
	}
	var best float32
	var lag int32
	u.Site = first + wide/2
	for site := first; site < first+wide; site++ {
		clear(pooled)
		for other := range wide {
			if weight := pursuit.PoolWeight(c.space.Sites[site], c.space.Sites[first+other]); weight > 0 {
				simd.AddScaled(pooled, responses[other*lags:], weight)
			}
		}
		if peak := slices.Max(pooled); peak > best {
			best, u.Site, lag = peak, site, lagOf(slices.Index(pooled, peak))
		}
	}
	u.First = c.space.WindowAround(u.Site, wide)
	for _, spike := range u.spikes {
		spike.lag += lag
	}
}

// fit finds the posterior mean of each feature's curve. A feature's prior variance follows the
// energy of its site and of its component, so features that hold only noise shrink to nothing.
func (c *Clusterer) fit(u *unit, limit int) {
	const block = 32
	terms, size := c.curves.Terms, c.space.WideWindow*components
	u.fitted, u.RateHz, u.ScaleSpread = numeric.Spread(u.spikes, limit), u.count/c.seconds, sizeSpread
	gram, sums := make([]float64, terms*terms), make([]float32, (terms+1)*size)
	features, spare, weights := make([]float32, block*size), make([]float32, size), make([]float32, (terms+1)*block)
	var at [template.MaxTerms]float32
	for n, spike := range ahead(u.fitted) {
		i := n % block
		c.read(features[i*size:][:size], spare, spike, u.First)
		c.curves.At(at[:], spike.shiftUM)
		for j := range terms {
			weights[j*block+i] = at[j]
			for k := j; k < terms; k++ {
				gram[j*terms+k] += float64(at[j] * at[k])
			}
		}
		weights[terms*block+i] = 1 / float32(len(u.fitted))
		if i == block-1 || n == len(u.fitted)-1 {
			simd.GemmAdd(terms+1, size, i+1, weights, block, features, size, sums, size)
		}
	}
	mean := sums[terms*size:]
	prior := c.prior(mean, len(u.fitted))
	u.noise = 1 + shapeShare*simd.Dot(mean, mean)/float32(c.space.Window*4)

	strengths, axes := numeric.Eigen(gram, terms)
	back := make([]float32, terms*terms)
	u.axes = make([]float32, terms*terms)
	for i, value := range axes {
		u.axes[i], back[i%terms*terms+i/terms] = float32(value), float32(value)
	}
	rotated, totals := make([]float32, terms*size), make([]float32, terms)
	simd.Gemm(terms, size, terms, u.axes, terms, sums, size, rotated, size)
	u.variances = make([]float32, terms*size)
	for j := range terms {
		precision := float32(max(strengths[j], 0)) / u.noise
		for f, v := range prior {
			variance := v / (1 + precision*v)
			u.variances[j*size+f], totals[j] = variance, totals[j]+variance
			rotated[j*size+f] *= variance / u.noise
		}
	}
	u.Coefficients = make([]float32, terms*size)
	simd.Gemm(terms, size, terms, back, terms, rotated, size, u.Coefficients, size)
	c.tabulate(u, totals)
}

func (c *Clusterer) prior(mean []float32, spikes int) []float32 {
	const (
		leastShare = 0.003 // of a site's energy, in any one component
		moved      = 0.25  // of a site's energy, which drift may bring to the sites next to it
	)
	wide, noise := c.space.WideWindow, 1/float32(spikes)
	bySite, shares := make([]float32, wide), make([]float32, components)
	total := float32(1e-6)
	for f, value := range mean {
		bySite[f/components] += value*value - noise
		shares[f%components] += value*value - noise
	}
	for _, share := range shares {
		total += max(share, 0)
	}
	prior, reach := make([]float32, len(mean)), max(c.space.Window/6, 1)
	for site := range wide {
		energy := max(bySite[site], 2*noise)
		if c.curves.Moves() {
			energy = max(energy, moved*slices.Max(bySite[max(site-reach, 0):min(site+reach+1, wide)]))
		}
		for p, share := range shares {
			f := site*components + p
			prior[f] = max(energy*max(share/total, leastShare), mean[f]*mean[f]-4*noise)
		}
	}
	return prior
}

// leverage sets squares to the weights of the rows of u.variances at a shift.
func (c *Clusterer) leverage(squares []float32, u *unit, shiftUM float32) {
	var at [template.MaxTerms]float32
	c.curves.At(at[:], shiftUM)
	for j := range c.curves.Terms {
		along := simd.Dot(at[:c.curves.Terms], u.axes[j*c.curves.Terms:])
		squares[j] = along * along
	}
}

func (c *Clusterer) tabulate(u *unit, totals []float32) {
	wide := c.space.WideWindow
	waveform := make([]float32, wide*components)
	u.doubts, u.profiles, u.energy = make([]float32, len(c.shifts)), make([]float32, len(c.shifts)*wide), 0
	var squares [template.MaxTerms]float32
	for place, shift := range c.shifts {
		c.leverage(squares[:], u, shift)
		u.doubts[place] = simd.Dot(totals, squares[:])
		u.At(waveform, c.curves, shift)
		profile := u.profiles[place*wide:][:wide]
		template.SiteEnergies(profile, waveform, components)
		for site, energy := range profile {
			profile[site] = numeric.Sqrt(energy)
		}
	}
	counts := make([]float32, len(c.shifts))
	for _, spike := range u.fitted {
		counts[c.place(spike)]++
	}
	u.seenAt, u.presence = nil, make([]float32, len(counts))
	simd.AddScaled(u.presence, counts, 1/float32(len(u.fitted)))
	for place, count := range counts {
		profile := u.profiles[place*wide:][:wide]
		u.energy += simd.Dot(profile, profile) * count / float32(len(u.fitted))
		// A few stray spikes of other neurons do not show that it was there.
		if count >= slices.Max(counts)/8 {
			u.seenAt = append(u.seenAt, place)
		}
	}
}

// place is the nearest of Clusterer.shifts to a spike's.
func (c *Clusterer) place(spike *Spike) int {
	if len(c.shifts) == 1 {
		return 0
	}
	return min(max(int((spike.shiftUM-c.shifts[0])/(c.shifts[1]-c.shifts[0])+0.5), 0), len(c.shifts)-1)
}

// narrow gives a unit's coefficients on the Window sites from first on, retimed by lag.
func (c *Clusterer) narrow(u *unit, first int, lag int32) *template.Template {
	size := c.space.Window * components
	coefficients := make([]float32, c.curves.Terms*size)
	for j := range c.curves.Terms {
		template.Rewindow(coefficients[j*size:][:size], first, u.Coefficients[j*c.space.WideWindow*components:][:c.space.WideWindow*components], u.First)
	}
	if lag != 0 {
		c.retimer.Retime(coefficients, slices.Clone(coefficients), lag)
	}
	return &template.Template{First: first, Coefficients: coefficients}
}

// sizeDeviation is that of a unit's spikes, as a share of their mean, beyond what noise explains.
func (c *Clusterer) sizeDeviation(u *unit) float32 {
	own := c.narrow(u, c.space.WindowAround(u.Site, c.space.Window), 0)
	size, sample := c.space.Window*components, numeric.Spread(u.spikes, 100)
	features, spare, mean := make([]float32, size), make([]float32, size), make([]float32, size)
	var spread float32
	for _, spike := range ahead(sample) {
		c.read(features, spare, spike, own.First)
		own.At(mean, c.curves, spike.shiftUM)
		dot, energy := simd.Dot(features, mean), simd.Dot(mean, mean)+1e-6
		spread += ((dot/energy-1)*(dot/energy-1) - 1/energy) / float32(len(sample))
	}
	return numeric.Sqrt(max(spread, 0))
}

func (c *Clusterer) finish(u *unit) template.Template {
	if len(u.spikes) > len(u.fitted) {
		c.fit(u, finalSpikes)
	}
	u.ScaleSpread = min(max(c.sizeDeviation(u), sizeSpread/1.5), 2*sizeSpread)
	return u.Template
}
