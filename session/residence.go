package session

import (
	"maps"
	"slices"
	"sync"
	"time"

	"winnow/session/store"
)

// residentBytes is the size from which a pass over mapped arrays hands their pages back as it goes.
const residentBytes = 2 << 30

// BoundMemory keeps a pass over a long session from holding all of it in memory, until stop is
// called. Reading is slower meanwhile.
func (s *Session) BoundMemory() (stop func()) {
	s.writing.Lock()
	defer s.writing.Unlock()
	return boundResidence(slices.Collect(maps.Values(s.stored.arrays.current)))
}

func fitMemory(mappings []*store.Mapping) bool {
	total := 0
	for _, mapping := range mappings {
		total += len(mapping.Data)
	}
	return total <= residentBytes
}

// preload starts to bring in mappings that fit in memory, which is much quicker than a fault for each stretch.
func preload(mappings []*store.Mapping) *sync.WaitGroup {
	var loading sync.WaitGroup
	if fitMemory(mappings) {
		for _, mapping := range mappings {
			loading.Go(mapping.Preload)
		}
	}
	return &loading
}

func boundResidence(mappings []*store.Mapping) (stop func()) {
	if fitMemory(mappings) {
		return func() {}
	}
	return every(25*time.Millisecond, func() {
		for _, mapping := range mappings {
			mapping.Release()
		}
	})
}

// every calls do at intervals. Once stop has returned, no call is running.
func every(interval time.Duration, do func()) (stop func()) {
	var running sync.WaitGroup
	stopped := make(chan struct{})
	running.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				do()
			case <-stopped:
				return
			}
		}
	})
	return func() {
		close(stopped)
		running.Wait()
	}
}
