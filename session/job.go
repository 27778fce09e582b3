package session

import (
	"context"
	"encoding"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"winnow/compute"
	"winnow/recording"
	"winnow/session/store"
	"winnow/sorting"
	"winnow/sorting/spikes"
)

// Job says how to fill a pending session. Its callbacks may be nil, and are never called concurrently.
type Job struct {
	// Device is called once, when first needed; the caller closes what it gave. Nil means the CPU.
	Device func() (compute.Device, error)
	// Release is called once the sorting is whole and the device is no longer needed.
	Release func()
	// Preview has provisional units published before the sort.
	Preview  bool
	Progress func(Progress)
	Notice   func(string)
	Timing   func(sorting.Timing) // as each stage ends
	Detail   func(sorting.Timing) // as each part of the last stage ends
}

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
}

// Build runs a job on a pending session: fill appends the sorting, which is then indexed, measured
// and committed. Meanwhile Inspect shows its progress. It does nothing to a session that is ready.
func Build(ctx context.Context, dir string, job Job, fill func(*Draft) error) error {
	h, lock, err := lockHeader(dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	if h.Outcome != nil {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	d := &Draft{ctx: ctx, dir: dir, header: h, folder: h.folder(dir), report: newReporter(dir, job), given: map[int32]Given{}}
	d.useDevice(job.Device)

	// The reserve is given up to make room for the report of a full disk.
	stop, reserve := filepath.Join(dir, stopFile), filepath.Join(dir, reserveFile)
	_ = os.Remove(stop)
	_ = os.WriteFile(reserve, make([]byte, 64<<10), 0o666)
	stopPosting := every(postInterval, func() {
		if exists(stop) {
			cancel()
		}
		d.report.post("")
	})
	err = d.run(fill)
	stopPosting()
	_ = os.Remove(stop)
	_ = os.Remove(reserve)

	switch {
	case err == nil:
		d.tidy()
	case ctx.Err() != nil:
		d.report.post("")
		return ctx.Err()
	default:
		d.giveUp(err)
	}
	return err
}

func orCPU(open func() (compute.Device, error)) func() (compute.Device, error) {
	if open == nil {
		return func() (compute.Device, error) { return compute.CPU(), nil }
	}
	return open
}

func (d *Draft) run(fill func(*Draft) error) error {
	if err := os.MkdirAll(string(d.folder), 0o777); err != nil {
		return store.WriteError(string(d.folder), err)
	}
	defer d.close()
	if err := fill(d); err != nil {
		return err
	}
	if d.writer == nil {
		return errors.New("the sorting is empty")
	}
	d.naming.Wait()
	if release := d.report.job.Release; release != nil {
		release()
	}
	started := time.Now()
	measuring := sorting.Progress{Stage: StageMeasure, Overall: 1 - measureShare, Units: d.report.bulletin().Progress.Units}
	d.report.progress(measuring)
	done, err := d.writer.finish(d.ctx, d.given, false, d.report.details(), func() (bool, error) { return d.hasModel, d.saving.Wait() })
	if err != nil {
		return err
	}
	d.report.timing(sorting.Timing{Stage: StageMeasure, Elapsed: time.Since(started)})
	d.report.progress(sorting.Progress{Stage: StageMeasure, Fraction: 1, Overall: 1, Units: done.Units})
	done.Finished, done.account = time.Now(), d.report.bulletin().account
	ready := *d.header
	ready.Outcome, ready.Earlier = done, nil
	if err := ready.save(d.dir); err != nil {
		return err
	}
	d.header = &ready
	return nil
}

func (d *Draft) close() {
	if d.writer != nil {
		d.writer.abandon()
	}
	_ = d.saving.Wait()
	d.naming.Wait()
	if d.recording != nil {
		_ = d.recording.Close()
	}
}

// tidy removes what a finished job no longer needs.
func (d *Draft) tidy() {
	for _, path := range []string{filepath.Join(d.dir, progressFile), d.folder.path(learningFile), d.folder.path(matchedFile)} {
		_ = os.Remove(path)
	}
	store.RemoveTemporaries(d.dir)
	store.RemoveTemporaries(string(d.folder))
	d.header.sweep(d.dir)
	settlePreview(d.dir)
}

// giveUp reports a failure. Where the job was to replace a sorting, that one is put back.
func (d *Draft) giveUp(cause error) {
	if earlier := d.header.Earlier; earlier != nil && d.restore(earlier, cause) {
		return
	}
	d.report.post(cause.Error())
}

func (d *Draft) restore(earlier *header, cause error) bool {
	lock, err := store.Acquire(filepath.Join(d.dir, editLock), 0)
	if err != nil {
		return false
	}
	defer lock.Close()
	if preview(d.dir).edited() {
		return false // those labels await this sort
	}
	preview(d.dir).remove()
	d.folder.remove()
	earlier.Outcome.Notices = append(earlier.Outcome.Notices, "A later sort failed, so this one was kept: "+Printable(cause.Error()))
	return earlier.save(d.dir) == nil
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
	note, err := awaitDevice(device)
	if note != "" {
		d.report.notice(note)
	}
	if err == nil { // otherwise the first use of the device fails
		d.report.device(device.Info().Name)
	}
}

func awaitDevice(device compute.Device) (note string, err error) {
	if opening, ok := device.(*compute.Opening); ok {
		return opening.Wait()
	}
	return "", nil
}

// OnDevice runs work on the job's device. If that is lost, it says so and runs work again on the
// CPU, where the rest of the job stays.
func (d *Draft) OnDevice(work func(compute.Device) error) error {
	device, err := d.Device()
	if err != nil {
		return err
	}
	if err := work(device); !errors.Is(err, compute.ErrDeviceLost) {
		return err
	}
	d.report.notice(fmt.Sprintf("%s was lost. Going on from the last checkpoint on the CPU.", device.Info().Name))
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
	if err := w.append(sample); err != nil {
		return err
	}
	_, err = w.finish(d.ctx, d.given, true, func(sorting.Stage) {}, func() (bool, error) { return false, nil })
	return err
}

// Append adds the next part of the sorting, and is done with its slices on return. A spike's Unit
// is its unit's id, or negative for none.
func (d *Draft) Append(part *spikes.Set) (err error) {
	if d.writer == nil {
		if d.writer, err = newWriter(d.folder, contents{}, nil); err != nil {
			return err
		}
	}
	return firstError(d.ctx.Err(), d.writer.append(part))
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

// FromSet makes and opens a session of a sorting without a recording.
func FromSet(ctx context.Context, dir string, set *spikes.Set, given ...Given) (*Session, error) {
	if err := Create(dir, Plan{}); err != nil {
		return nil, err
	}
	err := Build(ctx, dir, Job{}, func(d *Draft) error {
		d.Give(given)
		return d.Append(set)
	})
	if err != nil {
		return nil, err
	}
	return Open(dir)
}
