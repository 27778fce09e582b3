package recording

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"
)

// dtype is a little-endian stored type and the way it becomes a SampleType.
type dtype struct {
	name, code string // numpy's: "int16", "i2"
	bytes      int
	delivered  SampleType
	// convert writes the values of src to dst in the delivered type.
	convert func(dst, src []byte)
}

var (
	int16Type   = &dtype{"int16", "i2", 2, Int16, copyValues}
	uint16Type  = &dtype{"uint16", "u2", 2, Int16, centreUint16}
	int32Type   = &dtype{"int32", "i4", 4, Float32, convertValues[float32, int32]}
	float32Type = &dtype{"float32", "f4", 4, Float32, copyValues}
	float64Type = &dtype{"float64", "f8", 8, Float32, convertValues[float32, float64]}

	dtypes = []*dtype{
		int16Type, uint16Type, float32Type, float64Type, int32Type,
		{"uint32", "u4", 4, Float32, convertValues[float32, uint32]},
		{"int64", "i8", 8, Float32, convertValues[float32, int64]},
		{"int8", "i1", 1, Int16, convertValues[int16, int8]},
		{"uint8", "u1", 1, Int16, convertValues[int16, uint8]},
	}
)

// DTypes are the names of the stored types that can be read.
var DTypes = func() []string {
	names := make([]string, len(dtypes))
	for i, d := range dtypes {
		names[i] = d.name
	}
	return names
}()

// parseDType takes numpy's names and codes, and MATLAB's "single" and "double".
func parseDType(name string) (*dtype, error) {
	key := strings.TrimLeft(strings.ToLower(strings.TrimSpace(name)), "<=|")
	key = strings.NewReplacer("single", "f4", "double", "f8").Replace(key)
	if i := slices.IndexFunc(dtypes, func(d *dtype) bool { return key == d.name || key == d.code }); i >= 0 {
		return dtypes[i], nil
	}
	return nil, fmt.Errorf("data type %q is not one of the little-endian types %s", name, strings.Join(DTypes, ", "))
}

// asStored says that values are delivered without conversion.
func (d *dtype) asStored() bool { return d == int16Type || d == float32Type }

type number interface {
	~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~float32 | ~float64
}

// view reads bytes as values in place. Every supported processor is little-endian and
// tolerates unaligned access.
func view[T number](data []byte) []T {
	var value T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(value)))
}

func bytesOf[T number](values []T) []byte {
	var value T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(value)))
}

func copyValues(dst, src []byte) { copy(dst, src) }

func convertValues[To, From number](dst, src []byte) {
	from := view[From](src)
	to := view[To](dst)[:len(from)]
	for i, value := range from {
		to[i] = To(value)
	}
}

// centreUint16 subtracts 32768, four values at a time. dst may be src.
func centreUint16(dst, src []byte) {
	from := view[uint64](src)
	to := view[uint64](dst)[:len(from)]
	for i, four := range from {
		to[i] = four ^ 0x8000800080008000
	}
	for i := len(from) * 8; i+1 < len(src); i += 2 {
		dst[i], dst[i+1] = src[i], src[i+1]^0x80
	}
}
