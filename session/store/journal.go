package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"strconv"
)

// A journal is a text file with one entry a line: eight hexadecimal digits of checksum, a space,
// and JSON. The file beside it with markSuffix holds a length up to which entries were
// acknowledged. That tells damage, which is refused, from a last write that was cut short,
// which nobody was told of and is dropped.
const markSuffix = ".end"

const checksumDigits = 8

// Journal is a journal as far as it was read. Only the holder of a lock may append.
type Journal struct {
	path string
	end  int64 // of the last whole entry
	size int64 // of the file; negative after a failed write that could not be taken back
}

// CreateJournal makes an empty journal, unless there is one. It is durable with the next Save in its folder.
func CreateJournal(path string) error {
	appender, err := OpenAppender(path, Extent{})
	if err != nil {
		return err
	}
	return appender.Close()
}

// ReadJournal gives a journal and its entries.
func ReadJournal(path string) (*Journal, [][]byte, error) {
	acknowledged := readMark(path) // first: a writer moves it last
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, Required(path, err)
	}
	journal := &Journal{path: path, size: int64(len(data))}
	var entries [][]byte
	broken := false
	for line := range bytes.Lines(data) {
		entry, whole := unseal(line)
		if whole && broken {
			acknowledged = journal.size
			break
		}
		if broken = !whole; whole {
			entries = append(entries, entry)
			journal.end += int64(len(line))
		}
	}
	if journal.end < acknowledged {
		return nil, nil, &DamageError{path, fmt.Sprintf("is cut off or garbled at line %d", len(entries)+1)}
	}
	return journal, entries, nil
}

// Changed tells whether the file has been written since it was read.
func (j *Journal) Changed() (bool, error) {
	file, err := os.Open(j.path) // NFS renews a file's size on opening it
	if err != nil {
		return false, err
	}
	defer file.Close()
	info, err := file.Stat()
	return err == nil && info.Size() != j.size, err
}

// Append adds an entry durably, or on failure not at all.
func (j *Journal) Append(entry any) error {
	data, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	// Some cluster file systems keep locks to one node.
	if changed, err := j.Changed(); err != nil {
		return WriteError(j.path, err)
	} else if changed && j.size >= 0 {
		return fmt.Errorf("another process has written to %q: open the session again", j.path)
	}
	file, err := os.OpenFile(j.path, os.O_WRONLY, 0)
	if err != nil {
		return WriteError(j.path, err)
	}
	defer file.Close()
	line := seal(data)
	if j.size != j.end {
		err = file.Truncate(j.end)
	}
	if err == nil {
		_, err = file.WriteAt(line, j.end)
	}
	if err == nil {
		err = file.Sync()
	}
	if err != nil {
		if j.size = j.end; file.Truncate(j.end) != nil {
			j.size = -1
		}
		return WriteError(j.path, err)
	}
	j.end += int64(len(line))
	j.size = j.end
	j.writeMark()
	return nil
}

func seal(data []byte) []byte {
	return fmt.Appendf(nil, "%08x %s\n", crc32.Checksum(data, castagnoli), data)
}

func unseal(line []byte) (data []byte, whole bool) {
	if len(line) < checksumDigits+2 || line[checksumDigits] != ' ' || line[len(line)-1] != '\n' {
		return nil, false
	}
	data = line[checksumDigits+1 : len(line)-1]
	crc, err := strconv.ParseUint(string(line[:checksumDigits]), 16, 32)
	return data, err == nil && uint32(crc) == crc32.Checksum(data, castagnoli)
}

// writeMark may fail or be lost: an older mark is still true.
func (j *Journal) writeMark() {
	if file, err := os.OpenFile(j.path+markSuffix, os.O_WRONLY|os.O_CREATE, 0o666); err == nil {
		defer file.Close()
		_, _ = file.Write(seal(fmt.Appendf(nil, "%019d", j.end)))
	}
}

func readMark(path string) int64 {
	line, _ := os.ReadFile(path + markSuffix)
	digits, whole := unseal(line)
	if !whole {
		return 0
	}
	end, _ := strconv.ParseInt(string(digits), 10, 64)
	return end
}
