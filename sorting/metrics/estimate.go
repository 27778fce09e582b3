package metrics

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Template norms, in noise deviations.
const (
	// detectionNorm is where the sorter's detector finds half of a neuron's spikes.
	detectionNorm = 6.5
	// Below crowdedNorm countless distant neurons look alike, and a cluster is rarely just one of them.
	crowdedNorm = 9.0
)

// errorRates are a unit's estimated shares of false and missed spikes, each with its main cause.
type errorRates struct {
	False, Missed           float64
	falseCause, missedCause cause
	// risk is the probability that the unit is over a fifth false, which the mean alone does not tell.
	risk float64
	gap  Gap
}

// cause keeps the largest contribution that it is offered.
type cause struct {
	size float64
	text string
}

func (c *cause) offer(size float64, format string, args ...any) {
	if size > c.size {
		*c = cause{size, fmt.Sprintf(format, args...)}
	}
}

// estimate starts from what the mixture of the unit and its rivals says, adds a second cluster
// within it and the detection threshold, and lets refractory violations correct the false share.
func (s *Sorting) estimate(id int32, rivals []int32) errorRates {
	e := errorRates{gap: s.train(id).Gap}
	n := float64(len(s.Spikes(id)))
	var foreign, lost float64 // as multiples of n
	var doubled float64
	for _, rival := range rivals {
		size := float64(len(s.Spikes(rival))) / n
		if s.HasFeatures() && !s.Resembles(id, rival) && !s.Coincide(id, rival) {
			continue
		}
		pair := s.Pair(id, rival)
		if pair.Kind == DoubleCount {
			if pair.SizeRatio > 1 || pair.SizeRatio == 1 && rival < id {
				share := pair.Doubled * min(size, 1)
				doubled = max(doubled, share)
				e.falseCause.offer(share, "it counts spikes of unit %d again", rival)
			}
			continue
		}
		same := pair.Same()
		lost += same * size
		e.missedCause.offer(same*size, "unit %d looks like the same neuron", rival)
		if pair.Separation < 8 {
			taken, given := (1-same)*s.confusion(id, rival), (1-same)*s.confusion(rival, id)*size
			foreign, lost = foreign+taken, lost+given
			e.falseCause.offer(taken, "it overlaps unit %d", rival)
			e.missedCause.offer(given, "it overlaps unit %d", rival)
		}
	}

	// unseen is the prior probability of contamination that features do not show.
	unseen, undetected := 0.3, math.NaN()
	if m := s.Model(id); m != nil {
		modes := s.Modes(id)
		if modes.Two() {
			share := modes.Distinct() * modes.Minor
			foreign += share
			e.falseCause.offer(share, "it holds two clusters")
		}
		crowded := logistic(2 * (crowdedNorm - m.Strength()))
		unseen = 0.03 + 0.96*crowded
		undetected = max(belowThreshold(modes.along), faint(m.Strength()))
		e.missedCause.offer(undetected/(1-undetected), "its spikes reach down to the detection threshold")
		e.falseCause.offer(crowded/4, "it is as small as the background neurons")
	}
	seen := min(foreign, 0.5)
	e.False, e.risk = contamination(seen, unseen, e.gap)
	if e.gap.Observed >= 2 {
		e.falseCause.offer(e.False-seen, "%.0f refractory violations, against %.0f by chance", e.gap.Observed, e.gap.Chance)
	}
	e.False = 1 - (1-e.False)*(1-doubled)
	e.Missed = 1 - (1-undetected)*(1-e.False)/(1-e.False+lost)
	return e
}

// faint is the share of spikes that noise, and a 10% spread of amplitudes, push below the detector's reach.
// The detector sees other noise than the features do, so this loss leaves no sharp edge to measure.
func faint(strength float64) float64 {
	return distuv.UnitNormal.CDF((detectionNorm - strength) / math.Hypot(1, 0.1*strength))
}

// belowThreshold fits a Gaussian, cut off at the low end, to the ascending sizes of spikes and
// gives the share that was cut. Only an end near the noise can be the detection threshold.
func belowThreshold(sizes []float64) float64 {
	const leastSpikes = 10
	skipped := len(sizes) / 50
	if len(sizes) < leastSpikes || sizes[skipped] > crowdedNorm {
		return 0
	}
	mean, deviation := stat.PopMeanStdDev(sizes[skipped+1:len(sizes)-skipped/2], nil)
	height := (mean - sizes[skipped]) / deviation
	// The mean's height above the cut, in deviations, falls steadily as the cut moves up.
	low, high := -4.0, 1.0
	for range 20 {
		cut := (low + high) / 2
		hazard := distuv.UnitNormal.Prob(cut) / distuv.UnitNormal.Survival(cut)
		if (hazard-cut)/math.Sqrt(1+cut*hazard-hazard*hazard) > height {
			low = cut
		} else {
			high = cut
		}
	}
	return max(1-distuv.UnitNormal.Survival(low)/(1-float64(skipped+1)/float64(len(sizes))), 0)
}

// contamination is the posterior mean of the false share c, and the probability that it passes a
// fifth. The prior is narrow about the share seen in the features or, with probability unseen,
// flat above it. Violations are Poisson, at 2c − 1.5c² of chance: midway between one intruding
// neuron and many.
func contamination(seen, unseen float64, gap Gap) (mean, risk float64) {
	const steps, most = 150, 0.6
	width := 0.003 + seen/2
	var shares, logPosterior [steps]float64
	peak := math.Inf(-1)
	for i := range steps {
		c := most * (float64(i) + 0.5) / steps
		prior := (1 - unseen) * math.Exp(-math.Abs(c-seen)/width) / (width * (2 - math.Exp(-seen/width)))
		if c > seen {
			prior += unseen / (most - seen)
		}
		expected := gap.Chance*(2*c-1.5*c*c) + 1e-9
		shares[i], logPosterior[i] = c, math.Log(prior)+gap.Observed*math.Log(expected)-expected
		peak = max(peak, logPosterior[i])
	}
	total := 0.0
	for i, c := range shares {
		weight := math.Exp(logPosterior[i] - peak)
		total, mean = total+weight, mean+weight*c
		if c > 0.2 {
			risk += weight
		}
	}
	return mean / total, risk / total
}
