// Package export hands a session's results to other tools, and compares sortings.
package export

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"winnow/recording"
	"winnow/session"
	"winnow/session/store"
)

// File makes path hold what write writes, whole or not at all. An existing file is refused unless
// replace is set, and a recording or a part of a session always.
func File(path string, replace bool, write func(io.Writer) error) error {
	return save(path, replace, func(path string) bool { return recording.FormatOf(path) != "" }, write)
}

func save(path string, replace bool, isRecording func(path string) bool, write func(io.Writer) error) error {
	if stat, err := os.Stat(path); err == nil && !stat.Mode().IsRegular() { // a pipe or a device takes what comes
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return store.WriteError(path, err)
		}
		return cmp.Or(fill(file, path, write), store.WriteError(path, file.Close()))
	}
	target := path
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		target = linked
	}
	check := func() error {
		switch _, err := os.Lstat(target); {
		case err != nil:
			return nil //nolint:nilerr // nothing is there to lose
		case isRecording(target):
			return fmt.Errorf("%s looks like a recording, which is never overwritten: choose another name", path)
		case session.Is(filepath.Dir(target)) || session.Is(filepath.Join(target, "..", "..")):
			return fmt.Errorf("%s is part of a session, which is never overwritten: choose another name", path)
		case !replace:
			return fmt.Errorf("%s exists: choose another name, or add --force to replace it", path)
		}
		return nil
	}
	if err := check(); err != nil {
		return err
	}
	draft, err := newDraft(target)
	if err != nil {
		return store.WriteError(path, err)
	}
	defer os.Remove(draft.Name())
	if err := cmp.Or(fill(draft, path, write), store.WriteError(path, cmp.Or(draft.Sync(), draft.Close())), check()); err != nil {
		return err
	}
	return store.WriteError(path, os.Rename(draft.Name(), target))
}

// newDraft makes a hidden file beside target, and removes those of exports to it that were killed.
func newDraft(target string) (*os.File, error) {
	dir, prefix := filepath.Dir(target), "."+filepath.Base(target)+".partial-"
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	return os.Create(filepath.Join(dir, prefix+rand.Text()))
}

func fill(file *os.File, path string, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(file, 1<<20)
	err := write(buffer)
	// The buffer remembers a failed write, so Flush tells it from write's own errors.
	return cmp.Or(store.WriteError(path, buffer.Flush()), err)
}
