package cluster

import "math"

// refractoriness compares how often two trains fire within a refractory period of each other with
// how often they would if they were independent. Spikes so close that they may be one are left out.
func refractoriness(a, b []*Spike, rate float64) (observed, expected float64) {
	const blindSeconds, refractorySeconds, shoulderSeconds = 0.0005, 0.0018, 0.05
	blind, refractory, shoulder := int64(blindSeconds*rate), int64(refractorySeconds*rate), int64(shoulderSeconds*rate)
	start := 0
	for _, spike := range a {
		for start < len(b) && b[start].Time < spike.Time-shoulder {
			start++
		}
		for _, other := range b[start:] {
			apart := max(other.Time-spike.Time, spike.Time-other.Time)
			if apart > shoulder {
				break
			}
			if apart > refractory {
				expected++
			} else if apart > blind {
				observed++
			}
		}
	}
	return observed, expected * float64(refractory-blind) / float64(shoulder-refractory)
}

// logLikelihoodRatio is the evidence that a count comes from a small share of its expectation
// rather than from most of it.
func logLikelihoodRatio(observed, expected float64) float64 {
	const refractoryShare, independentShare = 0.1, 0.8
	return observed*math.Log(refractoryShare/independentShare) + (independentShare-refractoryShare)*expected
}

// followsClosely tells whether b's spikes are the later ones of a's bursts: many come within a
// burst's interval after one of a's, and far fewer before one.
func followsClosely(a, b []*Spike, rate float64) bool {
	const refractorySeconds, burstSeconds = 0.0015, 0.015
	within := func(gap int64) bool { return float64(gap) > refractorySeconds*rate && float64(gap) < burstSeconds*rate }
	var after, before float64
	next := 0
	for _, spike := range b {
		for next < len(a) && a[next].Time <= spike.Time {
			next++
		}
		if next > 0 && within(spike.Time-a[next-1].Time) {
			after++
		}
		if next < len(a) && within(a[next].Time-spike.Time) {
			before++
		}
	}
	return after-before > 0.2*float64(len(b)) && after-before > 3.5*math.Sqrt(after+before)
}

// areTwoTrains tells whether b fires within a's refractory period far more often than a itself
// does, or the other way round if b is the larger.
func areTwoTrains(a, b []*Spike, rate float64) bool {
	const leastShare, cleanShare, decisive = 0.4, 0.05, 6
	if len(b) > len(a) {
		a, b = b, a
	}
	observed, expected := refractoriness(a, b, rate)
	if observed < 4 || observed < leastShare*expected {
		return false
	}
	own, ownExpected := refractoriness(a, a, rate)
	alike := expected * max((own+1)/(ownExpected+1), cleanShare)
	// The deviance of a Poisson count.
	return observed > 2*alike && observed*math.Log(observed/alike)-observed+alike > decisive
}
