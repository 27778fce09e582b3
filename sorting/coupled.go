package sorting

import (
	"iter"

	"winnow/compute"
	"winnow/sorting/pursuit"
)

// coupled yields the events that are coupled to events[i], with their coupling.
func coupled(coupling *pursuit.Coupling, events []compute.Event, i int) iter.Seq2[*compute.Event, float32] {
	return func(yield func(*compute.Event, float32) bool) {
		reach := int32(coupling.Samples() * compute.Ticks)
		for _, step := range [2]int{-1, 1} {
			for j := i + step; j >= 0 && j < len(events) && (events[j].Fit.Tick-events[i].Fit.Tick)*int32(step) < reach; j += step {
				if c := coupling.Between(&events[i], &events[j]); c > 0 && !yield(&events[j], c) {
					return
				}
			}
		}
	}
}

// standsOut tells whether the events around an unfitted one disturb it little.
func standsOut(coupling *pursuit.Coupling, events []compute.Event, i int) bool {
	// A spike leaves a little of itself in the residual, and more if it is taken for another.
	const peakShare, fittedShare = 0.2, 0.1
	for other, c := range coupled(coupling, events, i) {
		share := float32(peakShare)
		if other.Fit.Unit != compute.NoUnit {
			share /= fittedShare
		}
		if other.Strength > events[i].Strength && c*other.Strength > share*events[i].Strength {
			return false
		}
	}
	return true
}

// isBarred tells whether an unfitted event was never tried, as it coincides with a fitted one.
func isBarred(coupling *pursuit.Coupling, events []compute.Event, i int) bool {
	for other, c := range coupled(coupling, events, i) {
		if other.Fit.Unit != compute.NoUnit && c > learningSchedule.Exclusion {
			return true
		}
	}
	return false
}

// isRemnant tells whether a fit gains less than what the far larger spikes around it may have
// left behind by straying from their templates.
func isRemnant(coupling *pursuit.Coupling, events []compute.Event, i int) bool {
	const strayShare = 0.005
	const sure = 400 // more than any spike leaves
	if events[i].Fit.Gain > sure {
		return false
	}
	var left float32
	for other, c := range coupled(coupling, events, i) {
		left += strayShare * c * other.Fit.Gain
	}
	return events[i].Fit.Gain < left
}
