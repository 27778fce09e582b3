package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"time"

	"winnow/compute"
	"winnow/sorting"
)

// stopwatch divides a command's wall time among its steps, for --timing.
type stopwatch struct {
	started time.Time
	kernels []compute.Timing

	mutex sync.Mutex
	steps []step
	ended time.Duration // of the last stage
	cpu   time.Duration // used by then
}

// step is a stage or, without cpu, something that ran within or beside the stages.
type step struct {
	name       string
	from, took time.Duration
	cpu        string
}

func newStopwatch() *stopwatch { return &stopwatch{started: time.Now()} }

// lap ends a stage, which began where the one before ended.
func (w *stopwatch) lap(name sorting.Stage) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	now, cpu := time.Since(w.started), cpuTime()
	w.steps = append(w.steps, step{string(name), w.ended, now - w.ended, inSeconds(cpu - w.cpu)})
	w.ended, w.cpu = now, cpu
}

// detail notes something that has just ended.
func (w *stopwatch) detail(timing sorting.Timing) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.steps = append(w.steps, step{name: "  " + string(timing.Stage), from: time.Since(w.started) - timing.Elapsed, took: timing.Elapsed})
}

// during runs work as a detail.
func (w *stopwatch) during(name sorting.Stage, work func()) {
	started := time.Now()
	work()
	w.detail(sorting.Timing{Stage: name, Elapsed: time.Since(started)})
}

func inSeconds(d time.Duration) string { return fmt.Sprintf("%8.3f", d.Seconds()) }

func (w *stopwatch) write(out io.Writer) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	slices.SortStableFunc(w.steps, func(a, b step) int { return cmp.Compare(a.from, b.from) })
	rows := [][]string{{"stage", "   start", " seconds", "     CPU"}}
	for _, s := range w.steps {
		rows = append(rows, []string{s.name, inSeconds(s.from), inSeconds(s.took), s.cpu})
	}
	rows = append(rows, []string{"total", "", inSeconds(time.Since(w.started)), inSeconds(cpuTime())}, nil, []string{"kernel", " seconds", " longest", "calls"})
	for _, kernel := range w.kernels {
		rows = append(rows, []string{kernel.Name, inSeconds(kernel.Time), inSeconds(kernel.Longest), strconv.Itoa(kernel.Calls)})
	}
	return writeTable(out, rows)
}
