package store

import (
	"context"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"unsafe"

	"github.com/edsrzf/mmap-go"
)

// Extent is the part of an array file that counts: bytes past it are left from an unfinished write.
type Extent struct {
	Bytes int64  `json:"bytes"`
	CRC   uint32 `json:"crc32c"`
}

// Bytes views values, which must hold no pointers, as they lie in memory: little-endian on
// every supported processor.
func Bytes[T any](values []T) []byte {
	var value T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(value)))
}

// Values is the inverse of Bytes, for mapped data.
func Values[T any](data []byte) []T {
	var value T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(value)))
}

// Appender adds to an array file. Sync may run beside Append.
type Appender struct {
	file   *os.File
	Extent Extent
}

// OpenAppender continues an array after an extent; the zero extent starts it.
func OpenAppender(path string, after Extent) (*Appender, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return nil, WriteError(path, err)
	}
	return &Appender{file, after}, nil
}

// Append adds data, or on failure nothing.
func (a *Appender) Append(data []byte) error {
	if _, err := a.file.WriteAt(data, a.Extent.Bytes); err != nil {
		return WriteError(a.file.Name(), err)
	}
	a.Extent = Extent{a.Extent.Bytes + int64(len(data)), crc32.Update(a.Extent.CRC, castagnoli, data)}
	return nil
}

// Sync makes what was appended durable.
func (a *Appender) Sync() error { return WriteError(a.file.Name(), a.file.Sync()) }

// Close closes the file, without Sync.
func (a *Appender) Close() error { return WriteError(a.file.Name(), a.file.Close()) }

// Extend durably writes chunks after an extent.
func Extend(path string, after Extent, chunks ...[]byte) (Extent, error) {
	appender, err := OpenAppender(path, after)
	if err != nil {
		return after, err
	}
	defer appender.Close()
	for _, chunk := range chunks {
		if err := appender.Append(chunk); err != nil {
			return after, err
		}
	}
	if err := appender.Sync(); err != nil {
		return after, err
	}
	return appender.Extent, nil
}

// Mapping is an array in memory, read-only.
type Mapping struct {
	Path     string
	Extent   Extent
	Data     []byte
	Modified int64 // the file's modification time, in nanoseconds since 1970

	stopBounding func()
}

// Map maps an extent of a file, without reading it. An empty extent needs no file.
func Map(path string, extent Extent) (*Mapping, error) {
	mapping := &Mapping{Path: path, Extent: extent}
	if extent.Bytes == 0 {
		return mapping, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, Required(path, err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() < extent.Bytes {
		return nil, &DamageError{path, fmt.Sprintf("is cut off, at %d of %d bytes", info.Size(), extent.Bytes)}
	}
	mapping.Modified = info.ModTime().UnixNano()
	if mapping.Data, err = mmap.MapRegion(file, int(extent.Bytes), mmap.RDONLY, 0, 0); err != nil {
		return nil, fmt.Errorf("cannot map %q: %w", path, err)
	}
	mapping.stopBounding = boundResidence(mapping.Data)
	return mapping, nil
}

// Verify reads every byte against the checksum.
func (m *Mapping) Verify(ctx context.Context) error {
	const chunkBytes = 8 << 20
	var crc uint32
	for chunk := range slices.Chunk(m.Data, chunkBytes) {
		if err := ctx.Err(); err != nil {
			return err
		}
		crc = crc32.Update(crc, castagnoli, chunk)
	}
	if crc != m.Extent.CRC {
		return &DamageError{m.Path, "does not match its checksum"}
	}
	return nil
}

// Unmap ends all use of Data.
func (m *Mapping) Unmap() {
	if region := mmap.MMap(m.Data); len(region) > 0 {
		m.stopBounding()
		_ = region.Unmap() // fails only for what was never mapped
	}
	m.Data = nil
}
