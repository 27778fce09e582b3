package metrics

import (
	"fmt"
	"math"
	"strings"
)

// Preset is a published set of pass rules.
type Preset struct {
	Name, Help string
	// leastSpikes is what the preset's own tests need.
	leastSpikes int
	rules       []rule
	// exclusion gives a reason to fail that no single rule can state, if there is one. It may be nil.
	exclusion func(*Values) string
}

// rule passes a metric's size within [low, high].
type rule struct {
	metric    Metric
	low, high float64
	failure   Class
	required  bool // an undefined value fails
}

var (
	unbounded = math.Inf(1)
	below     = func(limit float64) float64 { return math.Nextafter(limit, -unbounded) }
	above     = func(limit float64) float64 { return math.Nextafter(limit, unbounded) }
)

// Presets are applied with the published limits, to the metrics as computed here.
var Presets = []Preset{
	{"allen", "Allen Institute: ISI ratio, amplitude cutoff and presence", 5 * amplitudeBins, []rule{
		{ISIViolationsRatio, 0, below(0.5), MUA, true},
		{AmplitudeCutoff, 0, below(0.1), MUA, true},
		{PresenceRatio, above(0.95), 1, MUA, true},
	}, nil},
	{"ibl", "International Brain Laboratory: sliding refractory period, noise cutoff and amplitude", leastSpikes, []rule{
		{SlidingRPViolation, 0, 0.1, MUA, true},
		{IBLNoiseCutoff, -unbounded, below(5), MUA, true},
		{AmplitudeMedian, above(50), unbounded, MUA, true},
	}, nil},
	{"bombcell", "Bombcell, with SpikeInterface's limits: waveform shape, then quality", 300, []rule{
		{NumPositivePeaks, 0, 2, Noise, true},
		{NumNegativePeaks, 0, 1, Noise, true},
		{PeakToTroughDuration, 0.1e-3, 1.15e-3, Noise, true},
		{WaveformBaselineFlatness, 0, 0.5, Noise, true},
		{PeakAfterToTroughRatio, 0, 0.8, Noise, true},
		{ExpDecay, 0.01, 0.1, Noise, true},
		{AmplitudeMedian, 30, unbounded, MUA, false},
		{SNR, 5, unbounded, MUA, false},
		{AmplitudeCutoff, 0, 0.2, MUA, false},
		{RPContamination, 0, 0.1, MUA, false},
		{PresenceRatio, 0.7, 1, MUA, false},
		{DriftPTP, 0, 100, MUA, false},
	}, nonSomatic},
}

// nonSomatic is Bombcell's test for spikes of axons and dendrites.
func nonSomatic(v *Values) string {
	large := v[PeakBeforeToTroughRatio] > 3 || v[PeakBeforeToPeakAfterRatio] > 3
	switch {
	case v[MainPeakToTroughRatio] > 0.8:
		return fmt.Sprintf("non-somatic: its peak is %.2f of its trough", v[MainPeakToTroughRatio])
	case large && v[PeakBeforeWidth] < 0.15e-3 && v[TroughWidth] < 0.2e-3:
		return "non-somatic: a large, narrow peak comes before a narrow trough"
	}
	return ""
}

// Judge names every rule that a unit fails. Doubt is the share of the rules that it passes, if it fails any.
func (p Preset) Judge(u Unit) Verdict {
	failed := map[Class][]string{}
	for _, r := range p.rules {
		name, value := Table[r.metric].Name, u.Values[r.metric]
		if r.metric == AmplitudeMedian {
			value = math.Abs(value)
		}
		switch {
		case r.metric == SlidingRPViolation && !(value <= r.high) && u.Values[RPViolations] == 0 && !couldPass(u, r.high):
			failed[TooFew] = append(failed[TooFew], fmt.Sprintf("no violations, but too sparse for %s to pass", name))
		case math.IsNaN(value) && r.required:
			failed[r.failure] = append(failed[r.failure], name+" is undefined")
		case value < r.low:
			failed[r.failure] = append(failed[r.failure], fmt.Sprintf("%s %.3g is under %.3g", name, value, r.low))
		case value > r.high:
			failed[r.failure] = append(failed[r.failure], fmt.Sprintf("%s %.3g is over %.3g", name, value, r.high))
		}
	}
	if p.exclusion != nil {
		if reason := p.exclusion(&u.Values); reason != "" {
			failed[MUA] = append(failed[MUA], reason)
		}
	}
	doubt := max(1-float64(len(failed[Noise])+len(failed[MUA]))/float64(len(p.rules)), 0)
	if u.Spikes < p.leastSpikes && len(failed[Noise]) == 0 {
		return Verdict{TooFew, fmt.Sprintf("only %d of the %d spikes needed", u.Spikes, p.leastSpikes), doubt}
	}
	for _, class := range []Class{Noise, MUA, TooFew} {
		if reasons := failed[class]; len(reasons) > 0 {
			return Verdict{class, strings.Join(reasons, ", "), doubt}
		}
	}
	return Verdict{Good, "passes every rule", 0}
}

// couldPass reports whether a flawless unit of this rate and length, with a refractory period
// of 2 ms, would rule out the given contamination with 90% confidence.
func couldPass(u Unit, contamination float64) bool {
	expected := 2 * 2e-3 * u.Values[FiringRate] * float64(u.Spikes) * contamination * (1 - contamination/2)
	return expected > math.Log(10)
}
