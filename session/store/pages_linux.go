package store

import (
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// The pages of a mapped file are only cache, but Linux counts them as the process's memory.
const (
	residentBytes = 6 << 30   // of the process, past which large mappings hand their pages back
	largeBytes    = 256 << 20 // of a mapping
	preloadBytes  = 2 << 30   // the most that is mapped ahead
)

// Preload maps the pages ahead of their use, which is much quicker than a fault for each stretch.
// It only saves time, and not every kernel can.
func (m *Mapping) Preload() {
	const chunkBytes = 16 << 20 // the process can map nothing else during a call
	if len(m.Data) <= preloadBytes {
		for chunk := range slices.Chunk(m.Data, chunkBytes) {
			_ = unix.Madvise(chunk, unix.MADV_POPULATE_READ)
		}
	}
}

// boundResidence keeps a large mapping from filling the process's memory, until stop is called.
func boundResidence(data []byte) (stop func()) {
	if len(data) < largeBytes {
		return func() {}
	}
	return Every(20*time.Millisecond, func() {
		var size, resident int
		pages, _ := os.ReadFile("/proc/self/statm")
		if _, err := fmt.Sscan(string(pages), &size, &resident); err == nil && resident*os.Getpagesize() > residentBytes {
			_ = unix.Madvise(data, unix.MADV_DONTNEED) // data stays valid
		}
	})
}
