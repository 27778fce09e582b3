package session

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"winnow/recording"
)

// Source is a session's recording. Without Paths there is none.
type Source struct {
	Paths       []string          `json:"paths"` // several are segments
	Options     recording.Options `json:"options"`
	Info        *recording.Info   `json:"info"` // as it was sorted; Create reads it unless it is given
	Fingerprint string            `json:"fingerprint"`
}

var errOtherRecording = errors.New("it holds other data than the session was made from")

// identify fills in what is needed to find and recognise the recording later.
func (s *Source) identify() (err error) {
	if len(s.Paths) == 0 {
		return nil
	}
	var rec recording.Recording
	if s.Info == nil {
		rec, err = recording.Open(s.Paths, s.Options)
	} else {
		rec, err = recording.Reopen(s.Paths, s.Options, s.Info)
	}
	if err != nil {
		return err
	}
	defer rec.Close()
	if s.Paths, err = absolute(s.Paths); err != nil {
		return err
	}
	s.Info = rec.Info()
	s.Fingerprint, err = recording.Fingerprint(rec)
	return err
}

// openAt opens paths if they hold this recording.
func (s *Source) openAt(paths []string) (recording.Recording, error) {
	rec, err := recording.Reopen(paths, s.Options, s.Info)
	if err != nil {
		return nil, err
	}
	fingerprint, err := recording.Fingerprint(rec)
	if err == nil && fingerprint != s.Fingerprint {
		err = errOtherRecording
	}
	if err != nil {
		_ = rec.Close()
		return nil, err
	}
	return rec, nil
}

// openRecording looks where the recording was, then where it would be had it moved with the session.
func (h *header) openRecording(dir string) (recording.Recording, error) {
	source := &h.Plan.Recording
	if len(source.Paths) == 0 {
		return nil, fmt.Errorf("%w: the session was made without one", ErrNoRecording)
	}
	rec, err := source.openAt(source.Paths)
	if err == nil {
		return rec, nil
	}
	var moved []string
	for _, path := range h.Nearby {
		moved = append(moved, filepath.Join(dir, filepath.FromSlash(path)))
	}
	if len(moved) > 0 && !slices.Equal(moved, source.Paths) {
		if rec, err := source.openAt(moved); err == nil {
			return rec, nil
		}
	}
	reason := Printable(err.Error())
	if errors.Is(err, fs.ErrNotExist) {
		reason = "it is gone"
	}
	return nil, fmt.Errorf("%w at %q: %s; `winnow relink` tells the session where it is now", ErrNoRecording, source.Paths[0], reason)
}

// Relink tells a session where its recording is now. The content must be the same.
func Relink(dir string, paths ...string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	h, lock, err := lockHeader(dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	source := &h.Plan.Recording
	if len(source.Paths) == 0 {
		return errors.New("the session was made without a recording, so there is none to relink")
	}
	if source.Paths, err = absolute(paths); err != nil {
		return err
	}
	rec, err := source.openAt(source.Paths)
	if err != nil {
		return fmt.Errorf("cannot relink to %q: %w", paths, err)
	}
	defer rec.Close()
	source.Info, h.Nearby = rec.Info(), relativeTo(dir, source.Paths)
	return h.save(dir)
}

func absolute(paths []string) (resolved []string, err error) {
	resolved = make([]string, len(paths))
	for i, path := range paths {
		if resolved[i], err = filepath.Abs(path); err != nil {
			return nil, err
		}
	}
	return resolved, nil
}

// relativeTo gives nil where there is no way from dir to a path, as between Windows drives.
func relativeTo(dir string, paths []string) (relative []string) {
	for _, path := range paths {
		way, err := filepath.Rel(dir, path)
		if err != nil {
			return nil
		}
		relative = append(relative, filepath.ToSlash(way))
	}
	return relative
}
