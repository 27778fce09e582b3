package metrics

import (
	"fmt"
	"math"
)

// Class is the kind of a verdict.
type Class string

// The classes.
const (
	Good   Class = "good"
	MUA    Class = "mua"
	Noise  Class = "noise"
	TooFew Class = "too few spikes"
)

// Label is the class as other tools know it: good, mua or noise.
func (c Class) Label() string {
	if c == TooFew {
		return string(MUA)
	}
	return string(c)
}

// Verdict is an automatic judgement of a unit.
type Verdict struct {
	Class  Class   `json:"class"`
	Reason string  `json:"reason"`
	Doubt  float64 `json:"doubt"` // from 0, plain, to 1, on the line between two classes
}

const (
	// leastSpikes is where finding no stray spike first bounds strays at 10%, by the rule of three.
	leastSpikes = 30
	// mostErrors, false and missed together, leaves a margin to the usual bar of 80% accuracy.
	mostErrors = 0.15
)

func judge(u *Unit, farShare float64, e *errorRates) Verdict {
	if u.Spikes < leastSpikes {
		return Verdict{TooFew, fmt.Sprintf("only %d of the %d spikes needed to judge it", u.Spikes, leastSpikes), 0.3 * float64(u.Spikes) / leastSpikes}
	}
	oddness, oddity := unlikeNeuron(&u.Values, farShare)
	if oddness >= 1 {
		return Verdict{Noise, oddity, nearLine(oddness)}
	}
	errors, main := e.False, e.falseCause
	rates := fmt.Sprintf("about %s false", Percent(e.False))
	if !math.IsNaN(e.Missed) {
		errors = 1 - (1-e.False)*(1-e.Missed)
		rates += fmt.Sprintf(" and %s missed", Percent(e.Missed))
		if e.Missed > e.False {
			main = e.missedCause
		}
	}
	doubt := max(nearLine(errors/mostErrors), nearLine(oddness), 2*min(e.risk, 1-e.risk))
	if errors <= mostErrors {
		if errors > mostErrors/3 && main.text != "" {
			rates += ": " + main.text
		}
		return Verdict{Good, rates, doubt}
	}
	if main.text == "" {
		main.text = "its spikes are too sparse to rule out other neurons"
	}
	return Verdict{MUA, main.text + "; " + rates, doubt}
}

// nearLine is 1 for a value at its limit, and falls to a quarter at half or twice the limit.
func nearLine(overLimit float64) float64 { return square(min(overLimit, 1/overLimit)) }

// unlikeNeuron gives the most extreme of the signs of an artifact, as a multiple of its limit.
func unlikeNeuron(v *Values, farShare float64) (oddness float64, reason string) {
	width := v[TroughHalfWidth]
	if v[MainPeakToTroughRatio] > 1 {
		width = v[PeakHalfWidth]
	}
	var worst cause
	worst.offer(farShare/0.6, "it is still %s of its size 120 µm away", Percent(farShare))
	worst.offer(v[SyncSpike8]/0.5, "%s of its spikes come with seven or more others", Percent(v[SyncSpike8]))
	worst.offer(width/1.2e-3, "it is %.1f ms wide, too slow for a spike", 1000*width)
	worst.offer(0.05e-3/width, "it is %.2f ms wide, too sharp for a spike", 1000*width)
	// Up to three turns are any spike's.
	turns := v[NumPositivePeaks] + v[NumNegativePeaks]
	worst.offer((turns-3)/2.5, "it rings, with %.0f peaks and troughs", turns)
	return worst.size, worst.text
}

// Percent writes a share for a sentence.
func Percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
