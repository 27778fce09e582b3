package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"winnow/session/store"
	"winnow/sorting/spikes"
)

// Limits of a session.
const (
	MaxUnitID = 1<<20 - 1 // of a sorter's or an imported unit
	MaxSpikes = math.MaxInt32
)

const (
	// The sorter waits for the disk only when this much is queued.
	queuedBytes, queuedParts = 256 << 20, 1024
	syncInterval             = 200 * time.Millisecond // keeps short what a stop or the end must flush
)

// setFiles are the arrays of a Set, in the order of setBytes.
var setFiles = [...]string{spikesFile, featuresFile, waveformsFile, wideFile}

func setBytes(set *spikes.Set) [len(setFiles)][]byte {
	return [...][]byte{store.Bytes(set.Spikes), store.Bytes(set.Features), store.Bytes(set.Waveforms), store.Bytes(set.WideFeatures)}
}

func roomFor(part *spikes.Set) (bytes int64) {
	for _, data := range setBytes(part) {
		bytes += int64(len(data))
	}
	return min(bytes, queuedBytes)
}

// writer streams the parts of a Set to a folder. One goroutine writes them while the sorter
// goes on, and another makes them durable and calls checkpoint.
type writer struct {
	folder folder
	files  [len(setFiles)]*store.Appender

	// Known to the caller of append.
	space    *spikes.Space
	count    int64 // spikes
	lastTime int64
	end      int64 // of the last span

	queue, spare chan *spikes.Set
	room         *semaphore.Weighted // in the queue, in bytes
	dirty        chan struct{}       // something was written; closed after the last part
	drained      chan struct{}
	durable      chan struct{}

	mutex   sync.Mutex
	written contents
	err     error

	finishing errgroup.Group // the files that finish adds

	saving     sync.Mutex // held over a call of checkpoint
	checkpoint func(contents) error
}

// newWriter continues after what a checkpoint describes, or starts if that is zero. checkpoint may be nil.
func newWriter(f folder, after contents, checkpoint func(contents) error) (*writer, error) {
	if err := os.MkdirAll(string(f), 0o777); err != nil {
		return nil, store.WriteError(string(f), err)
	}
	w := &writer{
		folder:     f,
		count:      int64(spikesIn(after.Arrays)),
		lastTime:   math.MinInt64,
		queue:      make(chan *spikes.Set, queuedParts),
		room:       semaphore.NewWeighted(queuedBytes),
		spare:      make(chan *spikes.Set, queuedParts+2),
		dirty:      make(chan struct{}, 1),
		drained:    make(chan struct{}),
		durable:    make(chan struct{}),
		written:    contents{extents{}, after.Spans},
		checkpoint: checkpoint,
	}
	if len(after.Spans) > 0 {
		w.end = after.Spans[len(after.Spans)-1].End
	}
	for i, name := range setFiles {
		w.written.Arrays[name] = after.Arrays[name]
		var err error
		if w.files[i], err = store.OpenAppender(f.path(name), after.Arrays[name]); err != nil {
			for _, file := range w.files[:i] {
				_ = file.Close()
			}
			return nil, err
		}
	}
	go w.writeParts()
	go w.syncParts()
	return w, nil
}

// append queues a copy of part.
func (w *writer) append(ctx context.Context, part *spikes.Set) error {
	if err := cmp.Or(ctx.Err(), w.admit(part)); err != nil {
		return err
	}
	if err := w.room.Acquire(ctx, roomFor(part)); err != nil {
		return err
	}
	own := &spikes.Set{}
	select {
	case own = <-w.spare:
	default:
	}
	*own = spikes.Set{Spikes: own.Spikes[:0], Features: own.Features[:0], Waveforms: own.Waveforms[:0], WideFeatures: own.WideFeatures[:0]}
	own.Append(part)
	for i := range own.Waveforms {
		own.Waveforms[i].Spike += w.count
	}
	w.space, w.count = part.Space, w.count+int64(len(part.Spikes))
	if len(part.Spans) > 0 {
		w.end = part.Spans[len(part.Spans)-1].End
	}
	w.queue <- own
	_, err := w.state()
	return err
}

func (w *writer) admit(part *spikes.Set) error {
	space := part.Space
	switch {
	case space == nil || !(space.SampleRate > 0):
		return errors.New("the sorting has no sample rate")
	case w.count+int64(len(part.Spikes)) > MaxSpikes:
		return fmt.Errorf("a session holds at most %d spikes: sort the recording in parts, with --start and --duration", MaxSpikes)
	case len(part.Features) != 0 && len(part.Features) != len(part.Spikes)*space.Window*spikes.FeatureComponents,
		len(part.WideFeatures) != len(part.Waveforms)*space.WideWindow*spikes.Components:
		return errors.New("the sorting's features do not match its spikes")
	}
	for i := range part.Spikes {
		spike := &part.Spikes[i]
		if spike.Time < w.lastTime {
			return fmt.Errorf("the sorting's spikes are not in time order, at sample %d", spike.Time)
		}
		if spike.Unit > MaxUnitID {
			return fmt.Errorf("unit id %d is past the limit of %d", spike.Unit, MaxUnitID)
		}
		w.lastTime = spike.Time
	}
	return nil
}

func (w *writer) state() (contents, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return contents{maps.Clone(w.written.Arrays), slices.Clone(w.written.Spans)}, w.err
}

func (w *writer) fail(err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.err == nil {
		w.err = err
	}
}

// eachFile runs do on the four files at once.
func (w *writer) eachFile(do func(i int, file *store.Appender) error) error {
	var group errgroup.Group
	for i, file := range w.files {
		group.Go(func() error { return do(i, file) })
	}
	return group.Wait()
}

func (w *writer) writeParts() {
	defer close(w.drained)
	defer close(w.dirty)
	var err error
	for part := range w.queue {
		if err == nil {
			err = w.write(part)
			w.fail(err)
		}
		w.room.Release(roomFor(part))
		w.spare <- part
	}
}

func (w *writer) write(part *spikes.Set) error {
	data := setBytes(part)
	if err := w.eachFile(func(i int, file *store.Appender) error { return file.Append(data[i]) }); err != nil {
		return err
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for i, name := range setFiles {
		w.written.Arrays[name] = w.files[i].Extent
	}
	joined := spikes.Set{Spans: w.written.Spans}
	joined.Append(&spikes.Set{Spans: part.Spans})
	w.written.Spans = joined.Spans
	select {
	case w.dirty <- struct{}{}:
	default:
	}
	return nil
}

func (w *writer) syncParts() {
	defer close(w.durable)
	for range w.dirty {
		written, _ := w.state()
		err := w.eachFile(func(_ int, file *store.Appender) error { return file.Sync() })
		w.saving.Lock()
		if err == nil && w.checkpoint != nil {
			err = w.checkpoint(written)
		}
		w.saving.Unlock()
		if err != nil {
			w.fail(err)
			break // after a failed sync, a later one proves nothing
		}
		select {
		case <-time.After(syncInterval):
		case <-w.drained:
		}
	}
	<-w.drained
	w.fail(w.eachFile(func(_ int, file *store.Appender) error { return file.Close() }))
}

// drain waits until all parts can be read from the files. Nothing may be appended after it.
func (w *writer) drain() (contents, error) {
	select {
	case <-w.drained:
	default:
		close(w.queue)
		<-w.drained
	}
	return w.state()
}

// wait follows drain, and returns when the files are durable and closed.
func (w *writer) wait() error {
	<-w.durable
	_, err := w.state()
	return err
}

// abandon gives a slow disk a moment for a last checkpoint, and allows none after that.
func (w *writer) abandon() {
	const grace = 300 * time.Millisecond
	_, _ = w.drain()
	select {
	case <-w.durable:
	case <-time.After(grace):
	}
	_ = w.finishing.Wait()
	w.saving.Lock()
	defer w.saving.Unlock()
	w.checkpoint = nil
}
