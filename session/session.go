// Package session keeps a sorting and its curation in a folder.
//
// Create makes a pending session and Sort or Build fills it, in this process or another, while
// Inspect shows how far it is. Open then gives immutable snapshots of its units and takes edits,
// each of which is durable before it is shown. docs/sessions.md describes the format.
package session

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"winnow/compute"
	"winnow/recording"
	"winnow/session/store"
)

// Session is an open session. Its methods are safe for concurrent use.
type Session struct {
	dir      string
	header   *header
	lock     *store.Lock // nil if read-only
	readOnly error
	fresh    bool // lent by the job that is still saving it
	notices  []string
	snapshot atomic.Pointer[Snapshot]

	// Each long call holds inUse for reading, and ends early once closing is done.
	inUse   sync.RWMutex
	closing context.Context
	cancel  context.CancelFunc

	writing sync.Mutex // guards stored
	stored  *stored

	opening   sync.Mutex // guards recording
	recording recording.Recording
	device    atomic.Pointer[func() (compute.Device, error)]
}

// Open opens a session for editing. If another process has it, or its folder cannot be written,
// it opens all the same, and ReadOnly says why no edit can be made.
//
// While the sort is unfinished it gives the provisional units, or else ErrNotReady.
func Open(dir string) (*Session, error) { return openLocked(dir, lockPatience) }

// View opens a session for reading, and keeps nobody from editing it.
func View(dir string) (*Session, error) {
	settlePreview(dir)
	return open(dir, nil, errView)
}

func openLocked(dir string, patience time.Duration) (*Session, error) {
	if _, err := loadHeader(dir); err != nil { // so that no lock is left in a folder that is not ours
		return nil, err
	}
	lock, readOnly := store.Acquire(filepath.Join(dir, editLock), patience)
	s, err := open(dir, lock, readOnly)
	if err != nil && lock != nil {
		_ = lock.Close()
	}
	return s, err
}

func open(dir string, lock *store.Lock, readOnly error) (*Session, error) {
	h, err := loadHeader(dir)
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	source, provisional := h.folder(dir), h.Outcome == nil
	if provisional {
		if source = preview(dir); !source.whole() {
			return nil, fmt.Errorf("%w: `winnow sort` on %q goes on with it", ErrNotReady, dir)
		}
	}
	opened, snapshot, err := load(source)
	if err != nil {
		return nil, err
	}
	snapshot.Provisional = provisional
	s := newSession(dir, h, opened, snapshot, readOnly)
	s.lock = lock
	if !provisional {
		s.carryLabels()
	}
	return s, nil
}

func newSession(dir string, h *header, opened *stored, snapshot *Snapshot, readOnly error) *Session {
	s := &Session{dir: dir, header: h, readOnly: readOnly, stored: opened}
	s.closing, s.cancel = context.WithCancel(context.Background())
	s.snapshot.Store(snapshot)
	s.UseDevice(nil)
	if h.Outcome != nil {
		s.notices = printableAll(h.Outcome.Notices)
	}
	return s
}

// Close cancels what is being prepared, and lets another process edit the session.
func (s *Session) Close() error {
	s.cancel()
	s.inUse.Lock()
	defer s.inUse.Unlock()
	if s.stored == nil {
		return nil
	}
	s.stored.close()
	s.stored = nil
	var errs []error
	if s.recording != nil {
		errs = append(errs, s.recording.Close())
	}
	if s.lock != nil {
		errs = append(errs, s.lock.Close())
	}
	return errors.Join(errs...)
}

// using runs work unless the session is closed, and keeps it open meanwhile.
func (s *Session) using(ctx context.Context, work func(context.Context) error) error {
	s.inUse.RLock()
	defer s.inUse.RUnlock()
	if s.closing.Err() != nil {
		return errClosed
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.closing, cancel)()
	return work(ctx)
}

// Dir is the session's folder, as an absolute path.
func (s *Session) Dir() string { return s.dir }

// Plan is what the session was made of.
func (s *Session) Plan() Plan { return s.header.Plan }

// Notices are what the sort had to tell, and what became of labels on provisional units.
func (s *Session) Notices() []string { return s.notices }

// ReadOnly says why no edit can be made, or is nil.
func (s *Session) ReadOnly() error { return s.readOnly }

// Snapshot is the latest state. It never waits.
func (s *Session) Snapshot() *Snapshot { return s.snapshot.Load() }

// Refresh lets a read-only session catch up with the edits of the process that holds it.
func (s *Session) Refresh() (changed bool, err error) {
	if s.readOnly == nil {
		return false, nil
	}
	err = s.using(context.Background(), func(context.Context) error {
		s.writing.Lock()
		defer s.writing.Unlock()
		grown, err := s.stored.journal.Changed()
		if errors.Is(err, fs.ErrNotExist) { // replaced by a later sort, which Inspect shows
			return nil
		}
		if !grown {
			return err
		}
		snapshot, err := s.stored.replay()
		if err != nil {
			return err
		}
		old := s.Snapshot()
		snapshot.Provisional, changed = old.Provisional, snapshot.Revision != old.Revision
		s.snapshot.Store(snapshot)
		return nil
	})
	return changed, err
}

// Recording opens the session's recording, checked by its fingerprint. Close closes it.
func (s *Session) Recording() (rec recording.Recording, err error) {
	err = s.using(context.Background(), func(context.Context) error {
		rec, err = s.openRecording()
		return err
	})
	return rec, err
}

func (s *Session) openRecording() (recording.Recording, error) {
	s.opening.Lock()
	defer s.opening.Unlock()
	if s.recording != nil {
		return s.recording, nil
	}
	h, err := loadHeader(s.dir) // it may have been relinked meanwhile
	if err != nil || h.Generation != s.header.Generation {
		h = s.header
	}
	s.recording, err = h.openRecording(s.dir)
	return s.recording, err
}

// Verify checks every byte of the sorting, where opening skips large arrays that look untouched.
func (s *Session) Verify(ctx context.Context) error {
	if s.fresh {
		return nil
	}
	return s.using(ctx, func(ctx context.Context) error {
		s.writing.Lock()
		mappings := slices.Collect(maps.Values(s.stored.arrays.current))
		s.writing.Unlock()
		err := verify(ctx, mappings)
		if err == nil && s.stored.manifest.Model {
			_, err = s.stored.folder.loadBlob(modelFile)
		}
		return err
	})
}

// UseDevice says where to refit. open is called once, when first needed, and the caller closes
// what it gave. Nil means the CPU, which also takes over if the device fails.
func (s *Session) UseDevice(open func() (compute.Device, error)) {
	once := sync.OnceValues(orCPU(open))
	s.device.Store(&once)
}

// Selection is where the user was.
type Selection struct {
	Units  []int32           `json:"units"`
	Filter string            `json:"filter"`
	Sort   string            `json:"sort"`
	View   map[string]string `json:"view"` // the screen's own settings
}

// Selection is the last one saved, without the units that are gone.
func (s *Session) Selection() Selection {
	var saved Selection
	_ = store.Load(s.selectionPath(), &saved) // absent at first, and worth no error
	snapshot := s.Snapshot()
	saved.Units = slices.DeleteFunc(saved.Units, func(id int32) bool { return snapshot.Unit(id) == nil })
	saved.Filter, saved.Sort = Printable(saved.Filter), Printable(saved.Sort)
	return saved
}

// SaveSelection keeps a selection for the next opening. A read-only session keeps none.
func (s *Session) SaveSelection(selection Selection) error {
	if s.readOnly == nil {
		return store.Post(s.selectionPath(), selection)
	}
	return nil
}

func (s *Session) selectionPath() string {
	if s.header.Outcome == nil {
		return preview(s.dir).path(selectionFile)
	}
	return s.header.folder(s.dir).path(selectionFile)
}
