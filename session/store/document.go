// Package store holds the kinds of file that a session is made of: documents that are replaced
// whole, arrays that only grow, a journal, and locks. All survive a kill at any moment, carry
// checksums, and need nothing of a file system that NFS lacks.
package store

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Version is the session format that this build writes, and the newest that it reads.
const Version = 1

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// DamageError reports a file that is not what was written.
type DamageError struct {
	File    string
	Problem string // completes "FILE …"
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("the session is damaged: %q %s", e.File, e.Problem)
}

// VersionError reports a session in a format newer than Version.
type VersionError struct{ Found int }

func (e *VersionError) Error() string {
	return fmt.Sprintf("the session has format version %d, and this Winnow reads up to %d: update Winnow to open it",
		e.Found, Version)
}

// Required turns the absence of a file that must exist into damage.
func Required(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return &DamageError{path, "is missing"}
	}
	return err
}

// envelope is a document on disk.
type envelope struct {
	Version int             `json:"version"`
	CRC     uint32          `json:"crc32c"` // of Content without white space
	Content json.RawMessage `json:"content"`
}

// Save replaces a document, durably.
func Save(path string, content any) error { return save(path, content, true) }

// Post replaces a document that a power cut may lose.
func Post(path string, content any) error { return save(path, content, false) }

func save(path string, content any, durable bool) error {
	data, err := json.Marshal(content)
	if err != nil {
		return err
	}
	return replace(path, fmt.Appendf(nil, "{\"version\": %d, \"crc32c\": %d, \"content\":\n%s}\n",
		Version, crc32.Checksum(data, castagnoli), data), durable)
}

// Load reads a document. The error of a missing one matches fs.ErrNotExist.
func Load(path string, content any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var document envelope
	err = json.Unmarshal(data, &document)
	if document.Version > Version {
		return &VersionError{document.Version}
	}
	if err != nil || document.Version < 1 {
		return &DamageError{path, "is cut off or garbled"}
	}
	if crc32.Checksum(document.Content, castagnoli) != document.CRC {
		var compact bytes.Buffer
		if json.Compact(&compact, document.Content) != nil || crc32.Checksum(compact.Bytes(), castagnoli) != document.CRC {
			return &DamageError{path, "does not match its checksum"}
		}
	}
	if err := json.Unmarshal(document.Content, content); err != nil {
		return &DamageError{path, "cannot be decoded: " + err.Error()}
	}
	return nil
}

const temporaryMark = ".partial-"

// TemporaryName gives a hidden, unused name beside path.
func TemporaryName(path string) string {
	return filepath.Join(filepath.Dir(path), temporaryMark+rand.Text())
}

// IsTemporary tells whether TemporaryName made this file name.
func IsTemporary(name string) bool { return strings.HasPrefix(name, temporaryMark) }

// replace makes path hold either what it held or data, whenever the process ends.
func replace(path string, data []byte, durable bool) error {
	temporary := TemporaryName(path)
	file, err := os.Create(temporary)
	if err != nil {
		return WriteError(path, err)
	}
	_, err = file.Write(data)
	if err == nil && durable {
		err = file.Sync()
	}
	if closing := file.Close(); err == nil {
		err = closing
	}
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary)
		return WriteError(path, err)
	}
	if durable {
		SyncFolder(filepath.Dir(path))
	}
	return nil
}

// SyncFolder makes the names in a folder durable. Windows and some network file systems,
// where names need no such step, refuse it, so failure is not reported.
func SyncFolder(dir string) {
	if folder, err := os.Open(dir); err == nil {
		defer folder.Close()
		_ = folder.Sync()
	}
}

// WriteError gives the system's reason for a failure with the path that the user knows, in place of a temporary one.
func WriteError(path string, err error) error {
	if err == nil {
		return nil
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("cannot write %q: %w", path, err)
}

// IsDocument tells whether a file has the form that Save gives, of any version.
func IsDocument(path string) bool {
	data, _ := os.ReadFile(path)
	return bytes.Contains(data, []byte(`"crc32c"`))
}

// RemoveTemporaries clears a folder of what killed writers left. A Save that is under way there fails.
func RemoveTemporaries(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if IsTemporary(entry.Name()) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
