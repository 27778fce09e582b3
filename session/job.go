package session

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"winnow/compute"
	"winnow/session/store"
	"winnow/sorting"
	"winnow/sorting/metrics"
	"winnow/sorting/spikes"
)

// Job says how to fill a pending session. Its callbacks may be nil, and are never called concurrently.
type Job struct {
	// Device is called once, when first needed; the caller closes what it gave. Nil means the CPU.
	Device func() (compute.Device, error)
	// Release is called once the sorting is whole and the device is no longer needed.
	Release func()
	// Then is lent the result for reading, if it can be while the disk is still catching up.
	// It may run beside the other callbacks, and its failure leaves the session ready.
	Then func(*Session) error
	// Preview has provisional units published before the sort.
	Preview bool
	// Program is recorded as what made the sorting: its version, and settings that are not the plan's.
	Program string

	Progress func(Progress)
	Notice   func(string)
	Timing   func(sorting.Timing) // as each stage ends
	Detail   func(sorting.Timing) // as each part of the last stage ends
}

// Build runs a job on a pending session: fill appends the sorting, which is then indexed, measured
// and committed. Meanwhile Inspect shows its progress. It changes nothing in a session that is ready.
func Build(ctx context.Context, dir string, job Job, fill func(*Draft) error) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if h, err := loadHeader(dir); err == nil && h.Outcome != nil { // and perhaps not ours to lock
		return job.lendView(dir)
	}
	h, lock, err := lockHeader(dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	if h.Outcome != nil {
		return job.lendView(dir)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	d := &Draft{ctx: ctx, dir: dir, header: h, folder: h.folder(dir), report: newReporter(dir, job), given: map[int32]Given{}}
	d.useDevice(job.Device)

	// The reserve is given up to make room for the report of a full disk.
	stop, reserve := filepath.Join(dir, stopFile), filepath.Join(dir, reserveFile)
	_ = os.Remove(stop)
	_ = os.WriteFile(reserve, make([]byte, 64<<10), 0o666)
	stopPosting := store.Every(postInterval, func() {
		if exists(stop) {
			cancel()
		}
		d.report.post("")
	})
	err = d.run(fill)
	stopPosting()
	_ = os.Remove(stop)
	_ = os.Remove(reserve)

	if err == nil {
		d.tidy()
		return d.awaitThen()
	}
	if ctx.Err() != nil {
		d.report.post("")
		return ctx.Err()
	}
	d.giveUp(err)
	return err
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
	d.report.progress(sorting.Progress{Stage: StageMeasure, Overall: 1 - measureShare, Units: d.report.bulletin().Progress.Units})
	result, units, err := d.writer.finish(d.ctx, d.report.details())
	if err != nil {
		return err
	}
	result.manifest.Units.give(d.given, false)
	result.manifest.Model = d.hasModel
	ready := *d.header
	ready.Outcome, ready.Earlier = newOutcome(result), nil
	d.report.timing(sorting.Timing{Stage: StageMeasure, Elapsed: time.Since(started)})
	d.report.progress(sorting.Progress{Stage: StageMeasure, Fraction: 1, Overall: 1, Units: ready.Outcome.Units})
	ready.Outcome.Finished, ready.Outcome.account = time.Now(), d.report.bulletin().account
	result.arrays.vouch()
	d.awaitThen = d.report.job.startThen(d.dir, &ready, result, units)
	if err := d.commit(&ready, result.manifest); err != nil {
		_ = d.awaitThen()
		return err
	}
	return nil
}

// commit makes the sorting the session's, once all of it is on the disk.
func (d *Draft) commit(ready *header, whole manifest) error {
	defer d.report.details()("disk")
	if err := d.saving.Wait(); err != nil {
		return err
	}
	if err := d.writer.seal(whole); err != nil {
		return err
	}
	if err := ready.save(d.dir); err != nil {
		return err
	}
	d.header = ready
	return nil
}

// startThen lends a result that is not yet committed, with its arrays mapped and its templates at hand.
func (job Job) startThen(dir string, ready *header, result *stored, units *metrics.Sorting) (await func() error) {
	if job.Then == nil || preview(dir).whole() { // whose labels must be carried over first
		result.close()
		return func() error { return job.lendView(dir) }
	}
	var lending errgroup.Group
	lending.Go(func() error {
		snapshot, err := result.replay()
		if err != nil {
			return err
		}
		snapshot.Sorting = units
		view := newSession(dir, ready, result, snapshot, errView)
		view.fresh = true
		return job.lend(view)
	})
	return lending.Wait
}

func (job Job) lendView(dir string) error {
	if job.Then == nil {
		return nil
	}
	view, err := View(dir)
	if err != nil {
		return err
	}
	return job.lend(view)
}

func (job Job) lend(result *Session) error {
	defer result.Close()
	return job.Then(result)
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
