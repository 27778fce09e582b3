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

func judge(u *Unit, oddity cause, e *errorRates) Verdict {
	if u.Spikes < leastSpikes {
		return Verdict{TooFew, fmt.Sprintf("only %d of the %d spikes needed to judge it", u.Spikes, leastSpikes), 0.3 * float64(u.Spikes) / leastSpikes}
	}
	if oddity.size >= 1 {
		return Verdict{Noise, oddity.text, nearLine(oddity.size)}
	}
	var errors float64
	main := e.falseCause
	rates := Percent(e.False) + " false"
	if !math.IsNaN(e.Missed) {
		errors = 1 - (1-e.False)*(1-e.Missed)
		rates += " and " + Percent(e.Missed) + " missed"
		if e.Missed > e.False {
			main = e.missedCause
		}
	} else {
		errors = 1 - (1-e.False)*(1-e.twin.size)
		main.offer(e.twin.size, "%s", e.twin.text)
	}
	rates = "an estimated " + rates
	doubt := max(nearLine(errors/mostErrors), nearLine(oddity.size), 2*min(e.risk, 1-e.risk))
	switch {
	case errors > mostErrors && main.text != "":
		return Verdict{MUA, main.text + "; " + rates, doubt}
	case errors > mostErrors || e.blind:
		return Verdict{TooFew, "too sparse for a refractory gap to show, and no features to judge it by", 0.3}
	case errors > mostErrors/3 && main.text != "":
		rates += ": " + main.text
	}
	return Verdict{Good, rates, doubt}
}

// nearLine is 1 for a value at its limit, and falls to a quarter at half or twice the limit.
func nearLine(overLimit float64) float64 { return square(min(overLimit, 1/overLimit)) }

// Percent writes a share for a sentence.
func Percent(share float64) string {
	if share < 0.01 {
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}
