// Package npy reads and writes parts of NumPy array files, of any size and in either order.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"winnow/recording/pyliteral"
	"winnow/session/store"
)

const (
	magic          = "\x93NUMPY"
	maxHeaderBytes = 1 << 16
	bufferBytes    = 1 << 20
)

// Number is a type in which values are read or written.
type Number interface {
	int32 | uint32 | int64 | float32 | float64
}

func descr[T Number]() string {
	switch any(T(0)).(type) {
	case int32:
		return "<i4"
	case uint32:
		return "<u4"
	case int64:
		return "<i8"
	case float32:
		return "<f4"
	}
	return "<f8"
}

// Header is the start of a row-major file of that shape; the values follow it.
func Header[T Number](shape ...int) []byte {
	var sizes strings.Builder
	for _, size := range shape {
		fmt.Fprintf(&sizes, "%d, ", size)
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr[T](), sizes.String())
	text += strings.Repeat(" ", 63-(len(magic)+4+len(text))%64) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(text))), text...)
}

// Encode gives a whole file.
func Encode[T Number](values []T, shape ...int) []byte {
	return append(Header[T](shape...), store.Bytes(values)...)
}

// Array is an open file of numbers, safe for concurrent use.
type Array struct {
	Name    string
	Shape   []int
	Len     int  // product of Shape
	Fortran bool // the first index varies fastest
	Float   bool

	file      io.ReaderAt
	closer    io.Closer
	offset    int64
	kind      string // such as "i8"
	size      int
	bigEndian bool
}

// Open reads the header and checks that the file holds all that it announces.
func Open(path string) (*Array, error) {
	stat, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !stat.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	a, err := parse(file, stat.Size())
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s %w", filepath.Base(path), err), file.Close())
	}
	a.Name, a.closer = filepath.Base(path), file
	return a, nil
}

// parse gives errors that complete "FILE …".
func parse(file io.ReaderAt, fileBytes int64) (*Array, error) {
	head := make([]byte, min(fileBytes, maxHeaderBytes))
	if _, err := file.ReadAt(head, 0); err != nil && len(head) > 0 {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	switch {
	case strings.HasPrefix(string(head), "version https://git-lfs"):
		return nil, errors.New("is a Git LFS pointer: fetch the file itself")
	case len(head) < 12 || string(head[:len(magic)]) != magic:
		return nil, errors.New("is not a NumPy file")
	}
	start, length := int64(10), int64(binary.LittleEndian.Uint16(head[8:]))
	if head[6] > 1 {
		start, length = 12, int64(binary.LittleEndian.Uint32(head[8:]))
	}
	corrupt := errors.New("has a corrupt header")
	if start+length > int64(len(head)) {
		return nil, corrupt
	}
	values, err := pyliteral.Parse(append([]byte("header = "), head[start:start+length]...))
	header, _ := values["header"].(*pyliteral.Dict)
	if err != nil || header == nil {
		return nil, corrupt
	}
	field := func(key string) any {
		value, _ := header.Get(key)
		return value
	}
	kind, _ := field("descr").(string)
	shape, hasShape := field("shape").([]any)
	fortran, hasOrder := field("fortran_order").(bool)
	if !hasShape || !hasOrder {
		return nil, corrupt
	}
	a := &Array{file: file, Len: 1, Fortran: fortran, offset: start + length, kind: strings.TrimLeft(kind, "<>|="), bigEndian: strings.HasPrefix(kind, ">")}
	if !slices.Contains([]string{"i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"}, a.kind) {
		return nil, fmt.Errorf("holds values of type %q, not plain numbers", kind)
	}
	a.size, a.Float = int(a.kind[1]-'0'), a.kind[0] == 'f'
	bytes := float64(a.size)
	for _, value := range shape {
		size, ok := pyliteral.Int(value)
		if !ok || size < 0 || size > math.MaxInt32 {
			return nil, corrupt
		}
		a.Shape, a.Len, bytes = append(a.Shape, size), a.Len*size, bytes*float64(size)
	}
	if held := fileBytes - a.offset; !(bytes <= float64(held)) {
		return nil, fmt.Errorf("is cut off: its shape %v needs %.0f bytes, and it has %d", a.Shape, bytes, held)
	}
	return a, nil
}

// Close closes the file.
func (a *Array) Close() error { return a.closer.Close() }

// Is reports whether the array has that shape, leaving sizes of 1 aside: MATLAB saves a vector as S × 1 or 1 × S.
// If so, it takes the shape.
func (a *Array) Is(shape ...int) bool {
	squeeze := func(sizes []int) []int {
		return slices.DeleteFunc(slices.Clone(sizes), func(size int) bool { return size == 1 })
	}
	if !slices.Equal(squeeze(a.Shape), squeeze(shape)) {
		return false
	}
	a.Shape = shape
	return true
}

// Read fills dst with the values from index first on, in the order of the file.
func Read[T Number](a *Array, dst []T, first int) error {
	offset := a.offset + int64(first)*int64(a.size)
	wanted := descr[T]()
	if !a.bigEndian && (wanted[1:] == a.kind || wanted[1] == 'i' && "u"+wanted[2:] == a.kind) {
		return a.readAt(store.Bytes(dst), offset)
	}
	buffer := store.Bytes(make([]uint64, min(len(dst), bufferBytes/8)))
	for part := range slices.Chunk(dst, bufferBytes/8) {
		raw := buffer[:len(part)*a.size]
		if err := a.readAt(raw, offset); err != nil {
			return err
		}
		if a.bigEndian {
			for value := range slices.Chunk(raw, a.size) {
				slices.Reverse(value)
			}
		}
		decoder[T](a.kind)(part, raw)
		offset += int64(len(raw))
	}
	return nil
}

func (a *Array) readAt(dst []byte, offset int64) error {
	if _, err := a.file.ReadAt(dst, offset); err != nil {
		return fmt.Errorf("cannot read %s: %w", a.Name, err)
	}
	return nil
}

func decoder[T Number](kind string) func([]T, []byte) {
	switch kind {
	case "i1":
		return convert[int8, T]
	case "u1":
		return convert[uint8, T]
	case "i2":
		return convert[int16, T]
	case "u2":
		return convert[uint16, T]
	case "i4":
		return convert[int32, T]
	case "u4":
		return convert[uint32, T]
	case "i8":
		return convert[int64, T]
	case "u8":
		return convert[uint64, T]
	case "f4":
		return convert[float32, T]
	}
	return convert[float64, T]
}

func convert[S int8 | uint8 | int16 | uint16 | uint64 | Number, T Number](dst []T, raw []byte) {
	for i, value := range store.Values[S](raw)[:len(dst)] {
		dst[i] = T(value)
	}
}

// Rows reads the rows [first, end) of the first axis, in row-major order whatever the file's.
func Rows[T Number](a *Array, first, end int) ([]T, error) {
	if a.Len == 0 || first == end {
		return nil, nil
	}
	rows, count := a.Shape[0], end-first
	width := a.Len / rows
	values := make([]T, count*width)
	if !a.Fortran || width == 1 {
		return values, Read(a, values, first*width)
	}
	// Columns are turned over a cache line's worth at a time.
	const together = 16
	places, columns := a.rowMajorPlaces(), make([]T, together*count)
	for from := 0; from < width; from += together {
		group := places[from:min(from+together, width)]
		for i := range group {
			if err := Read(a, columns[i*count:][:count], group[i]*rows+first); err != nil {
				return nil, err
			}
		}
		for row := range count {
			out := values[row*width+from:][:len(group)]
			for i := range out {
				out[i] = columns[i*count+row]
			}
		}
	}
	return values, nil
}

// rowMajorPlaces gives, for each place in a row-major row, the column of a Fortran-order file that holds it.
func (a *Array) rowMajorPlaces() []int {
	places, stride := []int{0}, 1
	for _, size := range a.Shape[1:] {
		var longer []int
		for _, p := range places {
			for i := range size {
				longer = append(longer, p+i*stride)
			}
		}
		places, stride = longer, stride*size
	}
	return places
}

// All reads the whole array in row-major order.
func All[T Number](a *Array) ([]T, error) {
	if len(a.Shape) == 0 {
		a.Shape = []int{1}
	}
	return Rows[T](a, 0, a.Shape[0])
}
