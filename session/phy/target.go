package phy

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"winnow/session"
	"winnow/session/store"
)

// ErrOccupied means that an export would replace something that may be someone's work.
var ErrOccupied = errors.New("choose another folder, or add --force to set this one aside")

// curationMarks names each state of curation that a session has been through, oldest first.
func curationMarks(s *session.Session) (marks []string) {
	if from := s.Plan().Imported; from != "" {
		marks = append(marks, "imported from "+from)
	}
	for _, step := range s.Snapshot().History() {
		marks = append(marks, step.Time.UTC().Format(time.RFC3339Nano))
	}
	return marks
}

// curationMark names the latest, and is empty where nobody has decided anything.
func curationMark(s *session.Session) string {
	if marks := curationMarks(s); marks != nil {
		return marks[len(marks)-1]
	}
	return ""
}

// target is where an export goes.
type target struct {
	path         string // absolute, with links followed
	exists, keep bool
}

// CheckTarget tells whether Export would accept dir for a new sorting.
func CheckTarget(dir string, opt ExportOptions) error {
	to, err := inspectTarget(dir, nil, opt)
	if err != nil {
		return err
	}
	draft, err := to.newDraft()
	if err != nil {
		return err
	}
	return os.Remove(draft)
}

// inspectTarget decides what happens to the present contents of dir. s may be nil.
func inspectTarget(dir string, s *session.Session, opt ExportOptions) (target, error) {
	to := target{path: resolve(dir)}
	needed, marks := []string{"."}, []string{""}
	if s != nil {
		needed, marks = append(append(needed, s.Dir()), s.Plan().Recording.Paths...), append(marks, curationMarks(s)...)
	}
	for _, path := range needed {
		if within, err := filepath.Rel(to.path, resolve(path)); err == nil && filepath.IsLocal(within) {
			return to, fmt.Errorf("%s holds the session, the recording or the working folder: export to a folder of its own, such as %s",
				dir, filepath.Join(dir, "phy"))
		}
	}
	files, err := summarise(to.path)
	if errors.Is(err, fs.ErrNotExist) {
		return to, nil
	} else if err != nil {
		return to, store.WriteError(dir, err)
	}
	to.exists = true
	var reason string
	switch m := readManifest(to.path); {
	case len(files) == 0:
		return to, nil
	case m == nil && !Is(to.path):
		return to, fmt.Errorf("%s is neither empty nor a phy folder: export to a folder of its own, such as %s", dir, filepath.Join(dir, "phy"))
	case m == nil:
		reason = "holds a sorting that Winnow did not write"
	case !slices.Contains(marks, m.Curation):
		reason = "holds curation that this session lacks"
	default:
		for name, file := range files {
			if was, known := m.Files[name]; !known || file != was {
				reason = max(reason, fmt.Sprintf("has been changed since it was exported (%s)", store.Printable(name)))
			}
		}
	}
	if to.keep = reason != ""; to.keep && !opt.Replace {
		return to, fmt.Errorf("%s %s: %w", dir, reason, ErrOccupied)
	}
	return to, nil
}

func resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		return linked
	}
	return path
}

func (t target) draftPrefix() string { return "." + filepath.Base(t.path) + ".partial-" }

func (t target) draftName() string {
	return filepath.Join(filepath.Dir(t.path), t.draftPrefix()+rand.Text())
}

// newDraft makes a hidden folder beside the target, and clears away those of exports that were killed.
func (t target) newDraft() (string, error) {
	parent := filepath.Dir(t.path)
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), t.draftPrefix()) {
			t.discard(filepath.Join(parent, entry.Name()))
		}
	}
	draft := t.draftName()
	return draft, store.WriteError(t.path, os.MkdirAll(draft, 0o777))
}

// discard renames a folder before emptying it, so that no part of it is ever found, or published, under its name.
// What it fails to remove is removed by the next export.
func (t target) discard(dir string) {
	if hidden := t.draftName(); os.Rename(dir, hidden) == nil {
		_ = os.RemoveAll(hidden)
	}
}

// publish moves the draft into place. A kill leaves the old folder whole, under its own name or as DIR.bak-N.
func (t target) publish(draft string, opt ExportOptions) error {
	if !t.exists {
		return os.Rename(draft, t.path)
	}
	var aside string
	for n := 1; ; n++ {
		aside = fmt.Sprintf("%s.bak-%d", t.path, n)
		if _, err := os.Lstat(aside); err != nil {
			break
		}
	}
	if err := os.Rename(t.path, aside); err != nil {
		return err
	}
	if err := os.Rename(draft, t.path); err != nil {
		return errors.Join(err, os.Rename(aside, t.path))
	}
	if t.keep {
		opt.notice("The folder that was there is now %s.", aside)
	} else {
		t.discard(aside)
	}
	return nil
}
