package compute

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"
)

// Timing is the time spent in one shader, kind of copy or CPU kernel, summed over streams.
// Streams that share a GPU lengthen each other's times.
type Timing struct {
	Name    string        `json:"name"`
	Calls   int           `json:"calls"`
	Time    time.Duration `json:"nanoseconds"`
	Longest time.Duration `json:"longest_nanoseconds"` // of one call, which a watchdog times
}

// Timings reports on a device opened with Profile, longest first.
func Timings(device Device) []Timing {
	switch d := backEnd(device).(type) {
	case *gpuDevice:
		return d.timings.sorted()
	case timedDevice:
		return d.timings.sorted()
	}
	return nil
}

// timingTable records nothing if it is nil.
type timingTable struct {
	mutex  sync.Mutex
	byName map[string]Timing
}

func (t *timingTable) add(name string, elapsed time.Duration) {
	if t == nil {
		return
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.byName == nil {
		t.byName = map[string]Timing{}
	}
	sum := t.byName[name]
	t.byName[name] = Timing{name, sum.Calls + 1, sum.Time + elapsed, max(sum.Longest, elapsed)}
}

func (t *timingTable) sorted() []Timing {
	if t == nil {
		return nil
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return slices.SortedFunc(maps.Values(t.byName), func(a, b Timing) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Name, b.Name))
	})
}

// timedDevice times the CPU's kernels, which run within Run.
type timedDevice struct {
	Device
	timings *timingTable
}

func (d timedDevice) NewStream() Stream { return timedStream{d.Device.NewStream(), d.timings} }

type timedStream struct {
	Stream
	timings *timingTable
}

func (s timedStream) Run(k Kernel) {
	start := time.Now()
	s.Stream.Run(k)
	s.timings.add(reflect.Indirect(reflect.ValueOf(k)).Type().Name(), time.Since(start))
}
