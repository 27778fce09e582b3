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
	// convert writes the values of src to dst, which may be src, in the delivered type. It is nil if they are of that type.
	convert func(dst, src []byte)
	// accumulate undoes the differences between values lag apart. Integers wrap.
	accumulate func(data []byte, lag int)
	fill       func(data []byte, value float64)
	floats     func(data []byte) []float64
}

func newDType[T number](name, code string, delivered SampleType, convert func(dst, src []byte)) *dtype {
	fill := func(data []byte, value float64) {
		values := view[T](data)
		for i := range values {
			values[i] = T(value)
		}
	}
	floats := func(data []byte) []float64 {
		values := make([]float64, len(view[T](data)))
		convertValues[float64, T](bytesOf(values), data)
		return values
	}
	return &dtype{name, code, int(unsafe.Sizeof(T(0))), delivered, convert, accumulate[T], fill, floats}
}

var (
	int16Type   = newDType[int16]("int16", "i2", Int16, nil)
	uint16Type  = newDType[uint16]("uint16", "u2", Int16, centreUint16)
	int32Type   = newDType[int32]("int32", "i4", Float32, convertValues[float32, int32])
	float32Type = newDType[float32]("float32", "f4", Float32, nil)
	float64Type = newDType[float64]("float64", "f8", Float32, convertValues[float32, float64])

	dtypes = []*dtype{
		int16Type, uint16Type, float32Type, float64Type, int32Type,
		newDType[uint32]("uint32", "u4", Float32, convertValues[float32, uint32]),
		newDType[int64]("int64", "i8", Float32, convertValues[float32, int64]),
		newDType[int8]("int8", "i1", Int16, convertValues[int16, int8]),
		newDType[uint8]("uint8", "u1", Int16, convertValues[int16, uint8]),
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

// deliver turns a reader of stored frames into one of delivered frames.
func (d *dtype) deliver(frames frameReader, columns int) frameReader {
	if d.convert == nil {
		return frames
	}
	return &convertingReader{frames, d, columns}
}

type convertingReader struct {
	frameReader
	stored  *dtype
	columns int
}

func (r *convertingReader) ReadFrames(dst []byte, first int64) error {
	storedBytes, frameBytes := r.columns*r.stored.bytes, r.columns*r.stored.delivered.Bytes()
	step := max(scratchBytes/storedBytes&^127, 128) // whole blocks of Intan's
	scratch, release := borrow(step * storedBytes)
	defer release()
	for len(dst) > 0 {
		frames := min(len(dst)/frameBytes, step-int(first%int64(step)))
		src := scratch[:frames*storedBytes]
		if storedBytes == frameBytes {
			src = dst[:len(src)]
		}
		if err := r.frameReader.ReadFrames(src, first); err != nil {
			return err
		}
		r.stored.convert(dst, src)
		dst, first = dst[frames*frameBytes:], first+int64(frames)
	}
	return nil
}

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

func accumulate[T number](data []byte, lag int) {
	values := view[T](data)
	if lag == 1 {
		var sum T // in a register, not read back from memory
		for i, value := range values {
			sum += value
			values[i] = sum
		}
		return
	}
	for i := lag; i < len(values); i++ {
		values[i] += values[i-lag]
	}
}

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
