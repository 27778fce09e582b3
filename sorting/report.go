package sorting

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"winnow/sorting/spikes"
)

// stageShares is each stage's usual share of a sort's time, in the order of Stages.
var stageShares = []float64{0.03, 0.13, 0.02, 0.1, 0.47, 0.25}

// reporter passes one stage's progress and time to the callbacks.
type reporter struct {
	options *Options
	stage   Stage
	units   int
	started time.Time
}

func (o *Options) begin(stage Stage, units int) *reporter {
	r := &reporter{options: o, stage: stage, units: units, started: time.Now()}
	r.reach(0)
	return r
}

func (r *reporter) reach(fraction float64) {
	if r.options.Progress == nil {
		return
	}
	index := slices.Index(Stages, r.stage)
	overall := fraction * stageShares[index]
	for _, share := range stageShares[:index] {
		overall += share
	}
	r.options.Progress(Progress{Stage: r.stage, Fraction: fraction, Overall: min(overall, 1), Units: r.units})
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
