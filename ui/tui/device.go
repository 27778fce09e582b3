package tui

import (
	"sync"

	"winnow/compute"
)

// lazyDevice opens the device for refits once, on whichever goroutine needs it first.
type lazyDevice struct {
	open   func() (compute.Device, error)
	once   sync.Once
	device compute.Device
	err    error
}

func (d *lazyDevice) get() (compute.Device, error) {
	d.once.Do(func() { d.device, d.err = d.open() })
	return d.device, d.err
}

func (d *lazyDevice) close() error {
	d.once.Do(func() {})
	if d.device != nil && d.err == nil {
		return d.device.Close()
	}
	return nil
}
