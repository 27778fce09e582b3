package session

import (
	"context"
	"encoding"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"winnow/compute"
	"winnow/recording"
	"winnow/session/store"
	"winnow/sorting"
	"winnow/sorting/spikes"
)

// Given is what an imported sorting says of a unit.
type Given struct {
	ID          int32
	Label       Label // a person's
	SorterLabel Label
	Note        string
	Spikes      int // in the whole sorting; shown while the units are a sample
}

// Draft is a session that a job is filling.
type Draft struct {
	ctx    context.Context
	dir    string
	header *header
	folder folder
	report *reporter
	given  map[int32]Given

	device    func() (compute.Device, error)
	naming    sync.WaitGroup // announces the device once it is open
	recording recording.Recording
	writer    *writer
	saving    errgroup.Group // the model, in the background
	hasModel  bool
	awaitThen func() error
}

func orCPU(open func() (compute.Device, error)) func() (compute.Device, error) {
	if open == nil {
		return func() (compute.Device, error) { return compute.CPU(), nil }
	}
	return open
}

// Plan is what the session is to be made of.
func (d *Draft) Plan() Plan { return d.header.Plan }

// Recording opens the plan's recording, checked by its fingerprint. Build closes it.
func (d *Draft) Recording() (rec recording.Recording, err error) {
	if d.recording == nil {
		d.recording, err = d.header.openRecording(d.dir)
	}
	return d.recording, err
}

// Device gives the job's device, which may still be opening.
func (d *Draft) Device() (compute.Device, error) { return d.device() }

func (d *Draft) useDevice(open func() (compute.Device, error)) {
	d.naming.Wait()
	d.device = sync.OnceValues(func() (compute.Device, error) {
		device, err := orCPU(open)()
		if err == nil {
			d.naming.Go(func() { d.announce(device) })
		}
		return device, err
	})
}

func (d *Draft) announce(device compute.Device) {
	if note, err := awaitDevice(device); err == nil { // otherwise the first use of the device fails
		d.report.device(device.Info().Name, note)
	}
}

func awaitDevice(device compute.Device) (note string, err error) {
	if opening, ok := device.(*compute.Opening); ok {
		return opening.Wait()
	}
	return "", nil
}

// OnDevice runs work on the job's device. If that is lost, or has no room for even the smallest
// batch, it says so and runs work again on the CPU, where the rest of the job stays.
func (d *Draft) OnDevice(work func(compute.Device) error) error {
	device, err := d.Device()
	if err != nil {
		return err
	}
	err = work(device)
	if _, unopened := awaitDevice(device); unopened != nil {
		return unopened
	}
	if !errors.Is(err, compute.ErrDeviceLost) && !errors.Is(err, compute.ErrOutOfMemory) {
		return err
	}
	d.report.notice(fmt.Sprintf("%s: %v. Going on from the last checkpoint on the CPU.", device.Info().Name, err))
	d.useDevice(nil)
	if device, err = d.Device(); err != nil {
		return err
	}
	return work(device)
}

// Options are the plan's settings, with callbacks that report through the job.
func (d *Draft) Options() sorting.Options {
	return sorting.Options{
		Settings: d.header.Plan.Settings,
		Timing:   d.report.timing,
		Notice:   d.report.notice,
		Progress: func(p sorting.Progress) {
			p.Overall *= 1 - measureShare
			d.report.progress(p)
		},
	}
}

// Give sets the labels and notes that units start with.
func (d *Draft) Give(units []Given) {
	for _, unit := range units {
		d.given[unit.ID] = unit
	}
}

// Preview publishes a sample as provisional units, unless an earlier run did.
func (d *Draft) Preview(sample *spikes.Set) error {
	target := preview(d.dir)
	if target.whole() {
		return nil
	}
	target.remove()
	w, err := newWriter(target, contents{}, nil)
	if err != nil {
		return err
	}
	store.SyncFolder(d.dir) // labels will depend on the new folder's name
	defer w.abandon()
	if err := w.append(d.ctx, sample); err != nil {
		return err
	}
	result, _, err := w.finish(d.ctx, func(sorting.Stage) {})
	if err != nil {
		return err
	}
	defer result.close()
	result.manifest.Units.give(d.given, true)
	return w.seal(result.manifest)
}

// Append adds the next part of the sorting, and is done with its slices on return. A spike's Unit
// is its unit's id, or negative for none.
func (d *Draft) Append(part *spikes.Set) (err error) {
	if d.writer == nil {
		if d.writer, err = newWriter(d.folder, contents{}, nil); err != nil {
			return err
		}
	}
	return d.writer.append(d.ctx, part)
}

// Keep stores the sorter's model, which recovering spikes needs. A failure shows when the job ends.
func (d *Draft) Keep(model encoding.BinaryMarshaler) {
	d.hasModel = true
	d.saving.Go(func() error {
		data, err := model.MarshalBinary()
		if err != nil {
			return err
		}
		return store.SaveBlob(d.folder.path(modelFile), data)
	})
}
