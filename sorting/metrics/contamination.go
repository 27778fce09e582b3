package metrics

import (
	"math"

	"winnow/sorting/numeric"
)

// violations are the pairs of a unit's spikes that one neuron cannot have fired.
type violations struct {
	// Gap has the pairs that speak of other neurons firing at random.
	Gap
	// echoes is the share of spikes that the other pairs explain, where the sorter fitted one
	// action potential twice: the second fit is at almost the same time, or far too small.
	echoes float64
}

// findViolations takes the size of the train's i-th spike from a function, since it needs few of them.
func findViolations(t *Train, size func(i int) float64) violations {
	const tooSmall, sampled = 0.7, 500
	sizes := make([]float64, min(len(t.Times), sampled))
	for i := range sizes {
		sizes[i] = size(int((float64(i) + numeric.Uniform(uint64(i))) / float64(len(sizes)) * float64(len(t.Times))))
	}
	var limit, small float64
	if known(sizes) {
		limit = tooSmall * median(sizes)
	}
	for _, sampledSize := range sizes {
		if sampledSize < limit {
			small += 1 / float64(len(sizes))
		}
	}

	v := violations{Gap: t.Gap}
	var instant, faint float64
	low, high := samples(t.rate, shadowMS), samples(t.rate, refractoryMS)
	for i := 1; i < len(t.Times); i++ {
		switch interval := t.Times[i] - t.Times[i-1]; {
		case interval >= high:
		case interval < low:
			instant++
		case min(size(i), size(i-1)) < limit:
			faint++
		}
	}
	// Small spikes may instead be other neurons', but then they are at most all the small ones.
	const tail = 0.1
	if small > tail {
		faint = 0
	}
	v.Observed -= faint
	v.echoes = instant/float64(len(t.Times)) + max(faint/float64(len(t.Times)), min(small, faint/(2*v.Chance+1)))
	return v
}

// contaminationPrior is what features say of a unit's false share.
type contaminationPrior struct {
	seen    float64 // the share that they show
	unseen  float64 // the probability of more that they do not show
	crowded float64 // the probability that they cannot show any
}

func (p contaminationPrior) density(share float64) float64 {
	width := 0.002 + p.seen/2
	shown := math.Exp(-math.Abs(share-p.seen)/width) / (width * (2 - math.Exp(-p.seen/width)))
	if share < p.seen {
		return (1 - p.crowded) * (1 - p.unseen) * shown
	}
	const usual = 0.12
	hidden := math.Exp(-(share-p.seen)/usual) / usual
	return (1-p.crowded)*((1-p.unseen)*shown+p.unseen*hidden) + p.crowded*(hidden+1/(1-p.seen))/2
}

// given is the posterior mean of the false share c, and the probability that it passes a limit.
// Violations are Poisson. Up to a half they come at 2c − 1.5c² of chance, midway between one
// intruding neuron and many; a unit that is all false has no gap at all.
func (p contaminationPrior) given(gap Gap, limit float64) (mean, risk float64) {
	const steps = 100
	var shares, logPosterior [steps]float64
	peak := math.Inf(-1)
	for i := range steps {
		root := (float64(i) + 0.5) / steps // the grid is finest at small shares
		c := root * root
		rate := 2*c - 1.5*c*c
		if c > 0.5 {
			rate = 0.25 + 0.75*c
		}
		expected := gap.Chance*rate + 1e-9
		shares[i], logPosterior[i] = c, math.Log(root*p.density(c))+gap.Observed*math.Log(expected)-expected
		peak = max(peak, logPosterior[i])
	}
	total := 0.0
	for i, c := range shares {
		weight := math.Exp(logPosterior[i] - peak)
		total, mean = total+weight, mean+weight*c
		if c > limit {
			risk += weight
		}
	}
	return mean / total, risk / total
}
