package compute

import (
	"math/bits"

	"winnow/compute/simd"
)

// NearCoupling is the space coupling from which two sites compete for one peak.
const NearCoupling = 0.5

// Peaks rebuilds each cell: its fitted events in their order, then its peaks by site and sample,
// as far as there is room. A peak where the cell had an unfitted event keeps that event's state.
//
// A peak is a sample in [First, End) whose energy exceeds 1, is the largest within Near samples
// on the near sites (ties go to the lower site, then the earlier sample), and is at least half of
// its own site's within Shadow samples, which passes over a spike's minor lobes.
type Peaks struct {
	Geometry *Geometry
	// Energy is over the threshold. Its sample t stands for the residual's t + Lead, and it is
	// read up to Shadow + CellSamples samples beyond [First, End).
	Energy       Signal
	Lead         int
	First, End   int
	Near, Shadow int  // 1 ≤ Near ≤ Shadow ≤ 64
	Reset        bool // forget all earlier events
	Events       Events
}

func (k Peaks) onCPU(*scratch) { k.rebuild(0, k.Events.Rows) }

// rebuild works on the rows of cells [first, end).
func (k *Peaks) rebuild(first, end int) {
	counts, slots := k.Events.Counts.Host(), k.Events.Slots.Host()
	var old [CellEvents]Event
	// Columns outermost: sixteen rows read side by side are few enough for the prefetcher.
	for column := range k.Events.Columns {
		for row := first; row < end; row++ {
			cell := row*k.Events.Columns + column
			events, unfitted := slots[cell*CellEvents:][:0:CellEvents], old[:0]
			if !k.Reset {
				for _, event := range events[:counts[cell]] {
					if event.Fit.Unit == NoUnit {
						unfitted = append(unfitted, event)
					} else {
						events = append(events, event)
					}
				}
			}
			if start := row * CellSamples; start < k.End && start+CellSamples > k.First {
				for site := column * CellSites; site < min((column+1)*CellSites, k.Geometry.Sites); site++ {
					events = k.appendPeaks(events, unfitted, site, start)
				}
			}
			counts[cell] = int32(len(events))
		}
	}
}

func (k *Peaks) appendPeaks(events, unfitted []Event, site, start int) []Event {
	energy := k.Energy.Row(site)
	for mask := simd.PeakMask(energy[start-k.Lead-1:], 1); mask != 0 && len(events) < CellEvents; mask &= mask - 1 {
		sample := start + bits.TrailingZeros64(mask)
		t := sample - k.Lead
		if sample < k.First || sample >= k.End || !k.isPeak(site, t) {
			continue
		}
		event := Event{Sample: int32(sample), Site: int32(site), Fit: Fit{Unit: NoUnit}, Other: Fit{Unit: NoUnit}, Stale: 1}
		for _, earlier := range unfitted {
			if earlier.Sample == event.Sample && earlier.Site == event.Site {
				event = earlier
			}
		}
		offset, _ := vertex(energy[t-1], energy[t], energy[t+1])
		event.Tick, event.Strength = event.Sample*Ticks+nearest(offset*Ticks), energy[t]
		events = append(events, event)
	}
	return events
}

func (k *Peaks) isPeak(site, t int) bool {
	g := k.Geometry
	value := k.Energy.Row(site)[t]
	inSpace := g.SpaceCoupling.Host()[site*(2*g.Reach+1):][:2*g.Reach+1]
	for step := range inSpace {
		offset := (step + 1) / 2 * (1 - step&1*2) // 0, −1, 1, −2, …: the likeliest rivals first
		if inSpace[offset+g.Reach] < NearCoupling {
			continue
		}
		for i, rival := range k.Energy.Row(site + offset)[t-k.Near : t+k.Near+1] {
			if rival > value || rival == value && (offset < 0 || offset == 0 && i < k.Near) {
				return false
			}
		}
	}
	for _, rival := range k.Energy.Row(site)[t-k.Shadow : t+k.Shadow+1] {
		if rival > 2*value {
			return false
		}
	}
	return true
}

// vertex gives the place and height of the top of the parabola through three values at −1, 0
// and 1, of which the middle one is the largest.
func vertex(before, middle, after float32) (offset, height float32) {
	if bend := 2*middle - before - after; bend > 0 {
		offset = (after - before) / (2 * bend)
	}
	return offset, middle + (after-before)*offset/4
}

// nearest is floor(x + 1/2) for x above −256.
func nearest(x float32) int32 { return int32(x+256.5) - 256 }
