package cli

import (
	"fmt"
	"io"
	"strconv"
	"time"

	"winnow/compute"
	"winnow/sorting"
)

// stopwatch divides a command's wall time among its stages, for --timing.
type stopwatch struct {
	started   time.Time
	stages    []sorting.Timing
	accounted time.Duration
	kernels   []compute.Timing
}

func newStopwatch() *stopwatch { return &stopwatch{started: time.Now()} }

func (w *stopwatch) stage(timing sorting.Timing) {
	w.stages = append(w.stages, timing)
	w.accounted += timing.Elapsed
}

// lap gives a name to the time that no stage has claimed yet.
func (w *stopwatch) lap(name sorting.Stage) {
	w.stage(sorting.Timing{Stage: name, Elapsed: max(time.Since(w.started)-w.accounted, 0)})
}

func (w *stopwatch) write(out io.Writer) error {
	seconds := func(d time.Duration) string { return fmt.Sprintf("%8.3f", d.Seconds()) }
	rows := [][]string{{"stage", " seconds"}}
	for _, stage := range w.stages {
		rows = append(rows, []string{string(stage.Stage), seconds(stage.Elapsed)})
	}
	rows = append(rows, []string{"total", seconds(time.Since(w.started))}, nil, []string{"kernel", " seconds", "calls"})
	for _, kernel := range w.kernels {
		rows = append(rows, []string{kernel.Name, seconds(kernel.Time), strconv.Itoa(kernel.Calls)})
	}
	return writeTable(out, rows)
}
