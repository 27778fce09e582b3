package recording

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
)

// scratchBytes is how much stored data is converted at a time: it stays in the L2 cache.
const scratchBytes = 256 << 10

var scratchPool = sync.Pool{New: func() any { return new([]byte) }}

// borrow returns a buffer of that size, with any content, and the function that gives it back.
func borrow(size int) (buffer []byte, release func()) {
	held, _ := scratchPool.Get().(*[]byte)
	if cap(*held) < size {
		*held = make([]byte, size)
	}
	return (*held)[:size], func() { scratchPool.Put(held) }
}

// readAt fills dst, and names the cause if the file has become too short.
func readAt(file *os.File, dst []byte, offset int64) error {
	_, err := file.ReadAt(dst, offset)
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%s ends before byte %d: it has been cut short", file.Name(), offset+int64(len(dst)))
	}
	return err
}

// flatReader reads interleaved frames from a plain file.
type flatReader struct {
	*os.File
	offset     int64
	frameBytes int
}

func flatOpener(path string, offset int64, frameBytes int) func() (frameReader, error) {
	return func() (frameReader, error) {
		file, err := os.Open(path)
		return &flatReader{file, offset, frameBytes}, err
	}
}

func (r *flatReader) ReadFrames(dst []byte, first int64) error {
	return readAt(r.File, dst, r.offset+first*int64(r.frameBytes))
}

// attachData is attachFlat for a file without a header that may have been compressed by mtscomp.
func (s *segment) attachData(path string) error {
	if hasExtension(path, ".cbin") {
		return s.attachMtscomp(path)
	}
	return s.attachFlat(path, 0)
}

// attachFlat gives the segment, whose Columns and stored type are set, its data file.
// The length is that of the file, whatever a header claims.
func (s *segment) attachFlat(path string, offset int64) error {
	if err := checkColumns(path, s.Columns); err != nil {
		return err
	}
	stat, err := os.Stat(path)
	if err != nil {
		return err
	}
	if offset < 0 || offset > stat.Size() {
		return fmt.Errorf("%s has %d bytes, so its data cannot start at byte %d (--offset)", path, stat.Size(), offset)
	}
	columns, stored := s.Columns, s.stored
	frameBytes := int64(columns * stored.bytes)
	s.Samples = (stat.Size() - offset) / frameBytes
	if s.spareBytes = (stat.Size() - offset) % frameBytes; s.spareBytes > 0 {
		s.note("%s ends with a cut-off frame of %d bytes, which is left out", stat.Name(), s.spareBytes)
	}
	s.Files = append(s.Files, path)
	s.Flat = &Flat{Paths: []string{path}, DType: stored.name, Offset: offset, Columns: columns}
	s.open = flatOpener(path, offset, int(frameBytes))
	return nil
}
