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
	offset  int64
	columns int
	stored  *dtype
}

func (r *flatReader) ReadFrames(dst []byte, first int64) error {
	offset := r.offset + first*int64(r.columns*r.stored.bytes)
	if r.stored.asStored() {
		return readAt(r.File, dst, offset)
	}
	scratch, release := borrow(scratchBytes)
	defer release()
	for width := r.stored.delivered.Bytes(); len(dst) > 0; {
		values := min(len(dst)/width, scratchBytes/r.stored.bytes)
		src := scratch[:values*r.stored.bytes]
		if err := readAt(r.File, src, offset); err != nil {
			return err
		}
		r.stored.convert(dst, src)
		dst, offset = dst[values*width:], offset+int64(len(src))
	}
	return nil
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
	if rest := (stat.Size() - offset) % frameBytes; rest > 0 {
		s.note("%s ends with a cut-off frame of %d bytes, which is left out", stat.Name(), rest)
	}
	s.Files = append(s.Files, path)
	s.Flat = &Flat{Paths: []string{path}, DType: stored.name, Offset: offset, Columns: columns}
	s.open = func() (frameReader, error) {
		file, err := os.Open(path)
		return &flatReader{file, offset, columns, stored}, err
	}
	return nil
}

func checkColumns(path string, columns int) error {
	if columns < 1 || columns > MaxColumns {
		return fmt.Errorf("%s claims %d channels; the limit is 1 to %d", path, columns, MaxColumns)
	}
	return nil
}
