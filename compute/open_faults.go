package compute

import (
	"fmt"
	"sync/atomic"
)

// Faults are failures to provoke, for testing how callers recover. Zero means none.
type Faults struct {
	MemoryBytes int64 // allocation past this fails, though Info promises more
	LostAfter   int   // the device is lost once it has run this many kernels
}

// WithFaults wraps a device so that it fails as a GPU can.
func WithFaults(device Device, faults Faults) Device {
	return &faultyDevice{Device: device, faults: faults}
}

type faultyDevice struct {
	Device
	faults       Faults
	held, queued atomic.Int64
}

func (d *faultyDevice) lost() bool {
	return d.faults.LostAfter > 0 && d.queued.Load() > int64(d.faults.LostAfter)
}

func (d *faultyDevice) allocate(bytes int, shared bool) (*memory, error) {
	release := func() { d.held.Add(-int64(bytes)) }
	if held := d.held.Add(int64(bytes)); d.faults.MemoryBytes > 0 && held > d.faults.MemoryBytes {
		release()
		return nil, fmt.Errorf("%w (injected)", ErrOutOfMemory)
	}
	m, err := d.Device.allocate(bytes, shared)
	if err != nil {
		release()
		return nil, err
	}
	free := m.free
	m.free = func() {
		free()
		release()
	}
	return m, nil
}

func (d *faultyDevice) NewStream() Stream { return faultyStream{d.Device.NewStream(), d} }

type faultyStream struct {
	Stream
	device *faultyDevice
}

func (s faultyStream) Run(k Kernel) {
	if s.device.queued.Add(1); !s.device.lost() {
		s.Stream.Run(k)
	}
}

func (s faultyStream) Wait() error {
	if err := s.Stream.Wait(); err != nil || !s.device.lost() {
		return err
	}
	return fmt.Errorf("%w (injected)", ErrDeviceLost)
}
