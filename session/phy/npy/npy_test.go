package npy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func file(version byte, header string, data []byte) []byte {
	start := binary.LittleEndian.AppendUint32(append([]byte(magic), version, 0), uint32(len(header)))
	if version == 1 {
		start = start[:10]
	}
	return slices.Concat(start, []byte(header), data)
}

func open(dir string, data []byte) (*Array, error) {
	path := filepath.Join(dir, "a.npy")
	if err := os.WriteFile(path, data, 0o666); err != nil {
		return nil, err
	}
	return Open(path)
}

func TestAnyLayoutReadsAsRowsProperty(t *testing.T) {
	kinds := map[string]func(v int) any{
		"i1": func(v int) any { return int8(v) }, "u1": func(v int) any { return uint8(v) },
		"i2": func(v int) any { return int16(v) }, "u2": func(v int) any { return uint16(v) },
		"i4": func(v int) any { return int32(v) }, "u4": func(v int) any { return uint32(v) },
		"i8": func(v int) any { return int64(v) }, "u8": func(v int) any { return uint64(v) },
		"f4": func(v int) any { return float32(v) }, "f8": func(v int) any { return float64(v) },
	}
	orders := map[string]binary.ByteOrder{"<": binary.LittleEndian, ">": binary.BigEndian}
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom(slices.Sorted(maps.Keys(kinds))).Draw(t, "kind")
		order := rapid.SampledFrom([]string{"<", ">"}).Draw(t, "order")
		fortran := rapid.SampledFrom([]string{"False", "True"}).Draw(t, "fortran")
		shape := rapid.SliceOfN(rapid.IntRange(1, 5), 3, 3).Draw(t, "shape")
		var data []byte
		for at := range shape[0] * shape[1] * shape[2] {
			value := at // its own place in row-major order
			if fortran == "True" {
				value = (at%shape[0]*shape[1]+at/shape[0]%shape[1])*shape[2] + at/(shape[0]*shape[1])
			}
			data, _ = binary.Append(data, orders[order], kinds[kind](value))
		}
		header := fmt.Sprintf("{'descr': '%s%s', 'fortran_order': %s, 'shape': (%d, %d, %d), }\n", order, kind, fortran, shape[0], shape[1], shape[2])
		array, err := open(dir, file(rapid.ByteRange(1, 3).Draw(t, "version"), header, data))
		if err != nil {
			t.Fatal(err)
		}
		defer array.Close()
		first := rapid.IntRange(0, shape[0]).Draw(t, "first")
		end, width := rapid.IntRange(first, shape[0]).Draw(t, "end"), shape[1]*shape[2]
		values, err := Rows[int64](array, first, end)
		if err != nil || len(values) != (end-first)*width {
			t.Fatalf("got %v, %v", values, err)
		}
		for i, value := range values {
			if value != int64(first*width+i) {
				t.Fatalf("got %v", values)
			}
		}
	})
}

func TestHeadersOfOtherWriters(t *testing.T) {
	for name, header := range map[string]string{
		"npy-matlab": "{'descr': '<u2', 'fortran_order': True, 'shape': (2, 1), }   \n",
		"Python 2":   "{'descr': '<u2', 'fortran_order': False, 'shape': (2L,), }\n",
		"reordered":  `{"shape": (1,2), "fortran_order": False, "descr": "<u2"}`,
	} {
		array, err := open(t.TempDir(), file(1, header, []byte{7, 0, 0, 1}))
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		if values, _ := All[float32](array); !array.Is(2) || !slices.Equal(values, []float32{7, 256}) {
			t.Errorf("%s: got %v of shape %v", name, values, array.Shape)
		}
		_ = array.Close()
	}
}

func TestBadFilesAreNamed(t *testing.T) {
	for wanted, data := range map[string][]byte{
		"is not a NumPy file":  nil,
		"is a Git LFS pointer": []byte("version https://git-lfs.github.com/spec/v1\n"),
		"has a corrupt header": file(1, "{'descr': '<i4', 'fortran_order': False, 'shape': (-1,)}", nil),
		"holds values of type": file(1, "{'descr': '|O', 'fortran_order': False, 'shape': ()}", nil),
		"is cut off":           file(1, "{'descr': '<i8', 'fortran_order': False, 'shape': (1073741824, 1073741824, 16)}", nil),
	} {
		if _, err := open(t.TempDir(), data); err == nil || !strings.Contains(err.Error(), "a.npy "+wanted) {
			t.Errorf("got %v, want %q", err, wanted)
		}
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(Encode([]float32{1, 2, 3, 4, 5, 6}, 3, 2))
	f.Add(file(2, "{'descr': '>u2', 'fortran_order': True, 'shape': (2, 1, 2)}", make([]byte, 8)))
	f.Fuzz(func(t *testing.T, data []byte) {
		array, err := parse(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return
		}
		if values, err := All[float64](array); err != nil || len(values) != array.Len || array.Len > len(data) {
			t.Errorf("%d bytes of shape %v gave %d values, %v", len(data), array.Shape, len(values), err)
		}
	})
}
