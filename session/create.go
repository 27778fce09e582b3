package session

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"winnow/session/store"
)

// Create makes a pending session, for Sort or Build to fill.
//
// An unfinished session of the same plan is kept, so that its job resumes. Any other session is
// made pending again, unless it holds curation; its sorting stays until the new one is whole.
func Create(dir string, plan Plan) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if plan.Imported != "" {
		if plan.Imported, err = filepath.Abs(plan.Imported); err != nil {
			return err
		}
	}
	if err := plan.Recording.identify(); err != nil {
		return err
	}
	h := &header{Plan: plan, Nearby: relativeTo(dir, plan.Recording.Paths), Generation: 1}
	if Is(dir) {
		return h.supersede(dir)
	}
	entries, err := os.ReadDir(dir)
	switch {
	case !exists(dir):
		return h.createFolder(dir)
	case err != nil || slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !store.IsTemporary(e.Name()) }):
		return fmt.Errorf("%q exists and is %w: choose another place with -o", dir, ErrNotSession)
	}
	return h.save(dir)
}

// createFolder makes the folder appear with its header in it.
func (h *header) createFolder(dir string) error {
	temporary := store.TemporaryName(dir)
	if err := os.MkdirAll(temporary, 0o777); err != nil {
		return store.WriteError(dir, err)
	}
	defer os.RemoveAll(temporary)
	if err := h.save(temporary); err != nil {
		return store.WriteError(dir, err)
	}
	if err := os.Rename(temporary, dir); err != nil {
		return store.WriteError(dir, err)
	}
	store.SyncFolder(filepath.Dir(dir))
	return nil
}

// supersede puts h in the place of an existing session's header.
func (h *header) supersede(dir string) error {
	old, job, err := lockHeader(dir)
	if err != nil {
		return err
	}
	defer job.Close()
	if old.Outcome == nil && old.Plan.sameResult(h.Plan) {
		old.Plan, old.Nearby = h.Plan, h.Nearby
		return old.save(dir)
	}
	edit, err := store.Acquire(filepath.Join(dir, editLock), lockPatience)
	if err == nil {
		defer edit.Close()
	}
	if old.curated(dir) {
		return fmt.Errorf("%q: %w; sort into another session with -o", dir, ErrCurated)
	}
	if err != nil {
		return err
	}
	h.Generation, h.Earlier = old.Generation+1, old.Earlier
	if old.Outcome != nil {
		h.Earlier = old
	}
	preview(dir).remove()
	h.folder(dir).remove()
	_ = os.Remove(filepath.Join(dir, progressFile))
	if err := h.save(dir); err != nil {
		return err
	}
	h.sweep(dir)
	return nil
}

// lockHeader takes the right to change a session's header, and reads it.
func lockHeader(dir string) (*header, *store.Lock, error) {
	if _, err := loadHeader(dir); err != nil { // so that no lock is left in a folder that is not ours
		return nil, nil, err
	}
	lock, err := store.Acquire(filepath.Join(dir, jobLock), lockPatience)
	if err != nil {
		return nil, nil, err
	}
	h, err := loadHeader(dir)
	if err != nil {
		_ = lock.Close()
		return nil, nil, err
	}
	return h, lock, nil
}

// sweep removes the sorting folders that the header no longer names, unless someone has edited them.
func (h *header) sweep(dir string) {
	for old := (header{Generation: 1}); old.Generation <= h.Generation+1; old.Generation++ {
		named := old.Generation == h.Generation || h.Earlier != nil && old.Generation == h.Earlier.Generation
		if !named && !old.folder(dir).edited() {
			old.folder(dir).remove()
		}
	}
}

// sameResult tells whether a job begun under one plan may go on under the other.
func (p Plan) sameResult(other Plan) bool {
	essence := func(p Plan) []any {
		settings := p.Settings
		settings.KeepChannels = slices.Sorted(slices.Values(settings.KeepChannels))
		settings.ExcludeChannels = slices.Sorted(slices.Values(settings.ExcludeChannels))
		facts := []any{settings, p.Imported, p.Recording.Fingerprint}
		if info := p.Recording.Info; info != nil {
			facts = append(facts, info.SampleRate, info.Samples, info.Columns, info.Channels, info.HasGain, info.HasGeometry)
		}
		return facts
	}
	return reflect.DeepEqual(essence(p), essence(other))
}
