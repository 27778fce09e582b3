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
	crowdedNorm = 8.75
)

// errorRates are a unit's estimated shares of false and missed spikes, each with its main cause.
type errorRates struct {
	False, Missed           float64
	falseCause, missedCause cause
	twin                    cause // the unit that holds most of the neuron's other spikes
	// risk is the probability that the errors pass a fifth, which their mean alone does not tell.
	risk float64
	// blind is set where neither features nor refractory violations could have shown contamination.
	blind bool
}

// cause keeps the largest contribution that it is offered, unless that is negligible.
type cause struct {
	size float64
	text string
}

func (c *cause) offer(size float64, format string, args ...any) {
	if size > max(c.size, 0.005) {
		*c = cause{size, fmt.Sprintf(format, args...)}
	}
}

// estimate starts from what the mixture of the unit and its rivals says, adds a second cluster
// within it and the detection threshold, and lets refractory violations correct the false share.
func (s *Sorting) estimate(id int32, rivals []int32, v violations) errorRates {
	var e errorRates
	r := s.weighRivals(id, rivals, &e)
	prior := contaminationPrior{seen: r.taken, unseen: 0.3}
	undetected, second := math.NaN(), 0.0
	if m := s.Model(id); m != nil {
		modes := s.Modes(id)
		if modes.Two() {
			second = modes.Distinct() * modes.Minor
			prior.seen += second
			e.falseCause.offer(second, "it holds two clusters")
		}
		prior.unseen, prior.crowded = 0.05, m.Crowded()
		undetected = max(belowThreshold(modes.along), faint(m.Strength()))
		e.missedCause.offer(undetected, "its spikes reach down to the detection threshold")
		e.falseCause.offer(prior.crowded/4, "it is as small as the background neurons")
	} else {
		e.blind = v.Chance < 1
	}
	prior.seen = min(prior.seen, 0.5)
	kept := r.kept / (1 + r.given)
	if e.Missed = 1 - (1-undetected)*kept; !math.IsNaN(e.Missed) {
		kept = 1 - e.Missed
	}
	e.missedCause.offer(e.twin.size, "%s", e.twin.text)

	counted := (1 - r.doubled) * (1 - v.echoes)
	e.falseCause.offer(v.echoes, "it counts some of its own spikes twice")
	e.False, e.risk = prior.given(v.Gap, 1-0.8/(kept*counted))
	if v.Observed > 0 {
		e.falseCause.offer(e.False-prior.seen, "it has refractory violations (%.0f, against %.1f by chance)", v.Observed, v.Chance)
	}
	// The odds of a second neuron have weighed the gap already.
	e.False = 1 - (1-max(e.False, second))*counted
	return e
}

// rivalry is what a unit's rivals explain of its errors, in shares of its spikes.
type rivalry struct {
	taken, given float64 // across the borders with other neurons
	doubled      float64 // counted by a larger unit too
	kept         float64 // of the neuron, where other units may be the same one
}

func (s *Sorting) weighRivals(id int32, rivals []int32, e *errorRates) rivalry {
	r, n := rivalry{kept: 1}, float64(len(s.Spikes(id)))
	var coincidence float64 // the most with any commoner unit
	var host struct {
		id            int32
		odds, portion float64
	}
	host.odds = math.Inf(-1)
	for _, rival := range rivals {
		size, glance := float64(len(s.Spikes(rival)))/n, s.Glance(id, rival)
		if size > 1 {
			coincidence = max(coincidence, glance.Doubled)
		}
		if odds := s.offshootOdds(id, rival); odds > host.odds {
			host.id, host.odds, host.portion = rival, odds, size/(1+size)
		}
		if !s.comparable(id, rival, glance) {
			continue
		}
		pair := s.Pair(id, rival)
		if pair.Kind == DoubleCount {
			if pair.SizeRatio > 1 || pair.SizeRatio == 1 && rival < id {
				share := pair.Doubled * min(size, 1)
				r.doubled = max(r.doubled, share)
				e.falseCause.offer(share, "it counts spikes of unit %d again", rival)
			}
			continue
		}
		same := pair.Same()
		r.kept *= 1 - same*size/(1+size)
		verb := "may be"
		if same > 0.5 {
			verb = "looks like"
		}
		e.twin.offer(same*size/(1+size), "unit %d %s the same neuron", rival, verb)
		if pair.Separation < 8 && pair.ShiftUM == 0 {
			taken, given := (1-same)*s.Confusion(id, rival), (1-same)*s.Confusion(rival, id)*size
			r.taken, r.given = r.taken+taken, r.given+given
			e.falseCause.offer(taken, "it overlaps unit %d", rival)
			e.missedCause.offer(given, "it overlaps unit %d", rival)
		}
	}
	// Collisions distort a neuron's spikes, so an offshoot keeps meeting the unit that it collides with.
	if odds := host.odds + 20*coincidence; odds > -1 {
		r.kept *= 1 - logistic(odds)*host.portion
		e.twin.offer(logistic(odds)*host.portion, "it looks like a few distorted spikes of unit %d", host.id)
	}
	return r
}

// comparable is a quick test of whether two units could be taken for one another, or be one neuron.
func (s *Sorting) comparable(a, b int32, glance Timing) bool {
	return !s.HasFeatures() || glance.Linked() || s.resembles(a, b)
}

// offshootOdds are the log odds, from counts and shapes, that a unit is only the stray spikes of a far commoner one.
func (s *Sorting) offshootOdds(id, host int32) float64 {
	const leastRatio, alike = 20, 0.55
	n := float64(len(s.Spikes(id)))
	if ratio := float64(len(s.Spikes(host))) / n; ratio >= leastRatio {
		if similarity := s.Similarity(id, host); similarity >= alike {
			return -5.1 + 1.5*math.Log(ratio/leastRatio) + 6*(similarity-alike) - math.Log(n/leastSpikes)
		}
	}
	return math.Inf(-1)
}

// Crowded is the probability that a unit is too faint to be told from the background neurons.
func (m *Model) Crowded() float64 { return logistic(2 * (crowdedNorm - m.Strength())) }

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
