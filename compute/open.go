package compute

import (
	"fmt"
	"strconv"
	"strings"

	"winnow/compute/vulkan"
)

// Options say which device to open, and how.
type Options struct {
	Choice      string // auto (or empty), gpu, gpu:N as in List, or cpu
	MemoryBytes int64  // a GPU's budget; 0 for most of the card
	Profile     bool   // collect Timings
	CacheDir    string // where compiled pipelines are kept; empty to keep none

	// Validate, if set, turns on Vulkan's validation layer and receives its messages.
	Validate func(message string)
}

// CheckChoice reports whether text can be an Options.Choice.
func CheckChoice(text string) error {
	if _, numbered := gpuNumber(text); numbered || text == "" || text == "auto" || text == "gpu" || text == "cpu" {
		return nil
	}
	return fmt.Errorf("unknown device %q: use auto, gpu, gpu:N or cpu", text)
}

func gpuNumber(choice string) (int, bool) {
	digits, found := strings.CutPrefix(choice, "gpu:")
	number, err := strconv.ParseUint(digits, 10, 16)
	return int(number), found && err == nil
}

// Open opens a device. The note, if any, is a line for the user: why auto took the CPU, or that
// the GPU is only emulated.
func Open(options Options) (device Device, note string, err error) {
	if err := CheckChoice(options.Choice); err != nil {
		return nil, "", err
	}
	if options.Choice != "cpu" {
		device, note, err = openVulkan(options)
		if err == nil || strings.HasPrefix(options.Choice, "gpu") {
			return device, note, err
		}
		note = "Using the CPU: " + err.Error()
	}
	if options.Profile {
		return timedDevice{CPU(), &timingTable{}}, note, nil
	}
	return CPU(), note, nil
}

func openVulkan(options Options) (Device, string, error) {
	instance, found, err := discover(options.Validate)
	if err != nil {
		return nil, "", err
	}
	adapters, err := found.choose(options.Choice)
	for _, adapter := range adapters {
		device, failure := openGPU(instance, adapter, options)
		if failure != nil {
			err = fmt.Errorf("%s: %w", adapter.Name, failure)
			continue
		}
		if adapter.Kind == vulkan.Software {
			return device, adapter.Name + " emulates a GPU, and is slower than --device cpu", nil
		}
		return device, "", nil
	}
	instance.Close()
	return nil, "", err
}

// Opening is a device that is being opened in the background. Its methods wait for it.
type Opening struct {
	ready  chan struct{}
	device Device
	note   string
	err    error
}

// Start is Open without the wait, which on a GPU is some tenths of a second.
func Start(options Options) *Opening {
	o := &Opening{ready: make(chan struct{})}
	go func() {
		defer close(o.ready)
		if o.device, o.note, o.err = Open(options); o.err != nil {
			o.device = failedDevice{CPU(), o.err}
		}
	}()
	return o
}

// Wait returns what Open did. After an error, allocations and streams fail with it.
func (o *Opening) Wait() (note string, err error) {
	<-o.ready
	return o.note, o.err
}

func (o *Opening) opened() Device {
	<-o.ready
	return o.device
}

// Info implements Device.
func (o *Opening) Info() Info { return o.opened().Info() }

// NewStream implements Device.
func (o *Opening) NewStream() Stream { return o.opened().NewStream() }

// Close implements Device.
func (o *Opening) Close() error { return o.opened().Close() }

func (o *Opening) allocate(bytes int, shared bool) (*memory, error) {
	return o.opened().allocate(bytes, shared)
}

type failedDevice struct {
	Device
	err error
}

func (d failedDevice) allocate(int, bool) (*memory, error) { return nil, d.err }
func (d failedDevice) NewStream() Stream                   { return failedStream{d.Device.NewStream(), d.err} }

type failedStream struct {
	Stream
	err error
}

func (failedStream) Run(Kernel)    {}
func (s failedStream) Wait() error { return s.err }

// backEnd is the device under any wrappers.
func backEnd(device Device) Device {
	switch d := device.(type) {
	case *Opening:
		return backEnd(d.opened())
	case *faultyDevice:
		return backEnd(d.Device)
	}
	return device
}
