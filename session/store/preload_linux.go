package store

import (
	"slices"

	"golang.org/x/sys/unix"
)

// Preload maps all pages ahead of their use. It only saves time, and not every kernel can.
func (m *Mapping) Preload() {
	const chunkBytes = 16 << 20 // the process can map nothing else during a call
	for chunk := range slices.Chunk(m.Data, chunkBytes) {
		_ = unix.Madvise(chunk, unix.MADV_POPULATE_READ)
	}
}
