package compute

import (
	"fmt"
	"sync"
	"sync/atomic"

	"winnow/compute/vulkan"
)

// gpuBuffer is the device side of a memory.
type gpuBuffer struct {
	local, pinned vulkan.Range
	zeroed        atomic.Bool
}

func (d *gpuDevice) allocate(bytes int, shared bool) (*memory, error) {
	size := int64(ceilDiv(bytes, vulkan.Alignment)) * vulkan.Alignment
	if size > d.vk.BufferBytes {
		return nil, fmt.Errorf("%w (one buffer of %d MiB, where it allows %d)", ErrOutOfMemory, size>>20, d.vk.BufferBytes>>20)
	}
	local, err := d.local.take(size)
	if err != nil {
		return nil, err
	}
	b := &gpuBuffer{local: local.Range}
	m := &memory{device: b, free: func() {
		d.zeroing.remove(b)
		local.giveBack()
	}}
	if shared {
		pinned, err := d.pinned.take(size)
		if err != nil {
			m.free()
			return nil, err
		}
		b.pinned, m.host = pinned.Range, pinned.block.Host[pinned.Offset:][:bytes:bytes]
		clear(m.host)
		freeLocal := m.free
		m.free = func() {
			freeLocal()
			pinned.giveBack()
		}
	}
	d.zeroing.add(b)
	return m, nil
}

// zeroQueue holds new buffers until a stream is about to use one, then clears them all at once.
type zeroQueue struct {
	mutex    sync.Mutex
	waiting  map[*gpuBuffer]bool
	commands *vulkan.Commands
}

func (z *zeroQueue) add(b *gpuBuffer) {
	z.mutex.Lock()
	defer z.mutex.Unlock()
	z.waiting[b] = true
}

// remove is for a buffer that is freed, or about to be filled.
func (z *zeroQueue) remove(b *gpuBuffer) {
	z.mutex.Lock()
	defer z.mutex.Unlock()
	b.zeroed.Store(true)
	delete(z.waiting, b)
}

// ensure returns once the buffer has been cleared.
func (z *zeroQueue) ensure(b *gpuBuffer) error {
	if b.zeroed.Load() {
		return nil
	}
	z.mutex.Lock()
	defer z.mutex.Unlock()
	if !z.waiting[b] {
		return nil
	}
	ranges := make([]vulkan.Range, 0, len(z.waiting))
	for waiting := range z.waiting {
		ranges = append(ranges, waiting.local)
	}
	if err := z.commands.Begin(); err != nil {
		return err
	}
	z.commands.Zero(ranges)
	if err := z.commands.Run(); err != nil {
		return err
	}
	for waiting := range z.waiting {
		waiting.zeroed.Store(true)
	}
	clear(z.waiting)
	return nil
}
