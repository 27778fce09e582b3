package sorting

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"

	"winnow/sorting/spikes"
)

// stageShares is each stage's expected share of the time to sort that many seconds, in the order of Stages.
func stageShares(seconds float64) []float64 {
	// Costs are those of matching so many seconds.
	shares := []float64{
		8, 0.65 * max(min(seconds, maxWatchSeconds)/2, min(seconds, seedSeconds)), 0.03 * min(seconds, maxWatchSeconds),
		0.6 * min(seconds, seedSeconds), min(seconds, refineSeconds[0]) + min(seconds, refineSeconds[1]), seconds,
	}
	floats.Scale(1/floats.Sum(shares), shares)
	return shares
}

// reporter passes one stage's progress and time to the callbacks.
type reporter struct {
	options       *Options
	stage         Stage
	before, share float64 // of the whole sort
	units         int
	started       time.Time
}

func (s *Sorter) begin(stage Stage, units int) *reporter {
	info := s.recording.Info()
	span, _ := s.options.span(info) // empty if the sort is about to fail
	shares, index := stageShares(float64(span.End-span.First)/info.SampleRate), slices.Index(Stages, stage)
	r := &reporter{options: &s.options, stage: stage, before: floats.Sum(shares[:index]), share: shares[index], units: units, started: time.Now()}
	r.reach(0)
	return r
}

func (r *reporter) reach(fraction float64) {
	if r.options.Progress != nil {
		r.options.Progress(Progress{Stage: r.stage, Fraction: fraction, Overall: min(r.before+fraction*r.share, 1), Units: r.units})
	}
}

func (r *reporter) end() {
	r.reach(1)
	r.lap(r.stage)
}

// lap reports the time since the stage began or since the last lap.
func (r *reporter) lap(name Stage) {
	if r.options.Timing != nil {
		r.options.Timing(Timing{name, time.Since(r.started)})
	}
	r.started = time.Now()
}

func (o *Options) notify(format string, arguments ...any) {
	if o.Notice != nil {
		o.Notice(fmt.Sprintf(format, arguments...))
	}
}

func (o *Options) notifyExcluded(space *spikes.Space) {
	const listed = 12
	for _, reason := range []string{"dead", "noisy"} {
		var channels []string
		for _, excluded := range space.Excluded {
			if excluded.Reason == reason {
				channels = append(channels, strconv.Itoa(excluded.Channel))
			}
		}
		if len(channels) > listed {
			channels = append(channels[:listed], fmt.Sprintf("and %d more", len(channels)-listed))
		}
		if len(channels) > 0 {
			o.notify("Channels left out as %s: %s.", reason, strings.Join(channels, ", "))
		}
	}
}

func (o *Options) notifyDrift(drift *spikes.Drift) {
	var largest float32
	for _, group := range drift.Groups {
		if len(group.ShiftUM) > 0 {
			largest = max(largest, slices.Max(group.ShiftUM)-slices.Min(group.ShiftUM))
		}
	}
	o.notify("The tissue drifts by up to %.0f µm; templates follow it.", largest)
}
