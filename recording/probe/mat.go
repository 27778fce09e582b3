package probe

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/zlib"
)

// Element types of a level 5 MAT-file.
const (
	matMatrix     = 14
	matCompressed = 15
)

var errCorruptMAT = errors.New("the MAT-file is cut short or corrupt")

// parseMAT gives those real numeric variables of a level 5 MAT-file that a channel map uses, flattened.
func parseMAT(data []byte) (map[string][]float64, error) {
	const headerBytes, largestVariable = 128, 8*MaxSites + 1024
	if len(data) < headerBytes || string(data[headerBytes-2:headerBytes]) != "IM" {
		return nil, errors.New("it is not a little-endian level 5 MAT-file: save it again with -v7")
	}
	variables := map[string][]float64{}
	for rest := data[headerBytes:]; len(rest) > 0; {
		var top matElement
		if top, rest = nextElement(rest); top.kind == 0 {
			return nil, errCorruptMAT
		}
		if top.kind == matCompressed {
			stream, err := zlib.NewReader(bytes.NewReader(top.data))
			if err != nil {
				return nil, errCorruptMAT
			}
			// Anything larger is not part of a channel map, and is skipped as an incomplete element.
			inflated, err := io.ReadAll(io.LimitReader(stream, largestVariable))
			if err != nil {
				return nil, errCorruptMAT
			}
			top, _ = nextElement(inflated)
		}
		if top.kind != matMatrix {
			continue
		}
		var fields [4]matElement // flags, dimensions, name, values
		for i := range fields {
			fields[i], top.data = nextElement(top.data)
		}
		if name := string(fields[2].data); slices.Contains(matlabNames, name) {
			variables[name] = fields[3].numbers()
		}
	}
	return variables, nil
}

// matElement is tagged data. Kind 0 stands for an element that does not fit.
type matElement struct {
	kind uint32
	data []byte
}

func nextElement(data []byte) (element matElement, rest []byte) {
	if len(data) < 8 {
		return matElement{}, nil
	}
	kind, size := binary.LittleEndian.Uint32(data), int(binary.LittleEndian.Uint32(data[4:]))
	if short := int(kind >> 16); short > 0 && short <= 4 { // up to four bytes share the tag's eight
		return matElement{kind & 0xffff, data[4:][:short]}, data[8:]
	}
	if size > len(data)-8 {
		return matElement{}, nil
	}
	padded := (size + 7) &^ 7
	if kind == matCompressed {
		padded = size
	}
	return matElement{kind, data[8:][:size]}, data[min(8+padded, len(data)):]
}

// numbers decodes by the stored type, which is often narrower than the variable's class.
func (e matElement) numbers() []float64 {
	decode := map[uint32]func([]byte) []float64{
		1: widen[int8], 2: widen[uint8], 3: widen[int16], 4: widen[uint16], 5: widen[int32], 6: widen[uint32],
		7: widen[float32], 9: widen[float64], 12: widen[int64], 13: widen[uint64],
	}[e.kind]
	if decode == nil {
		return nil
	}
	return decode(e.data)
}

func widen[T int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64 | float32 | float64](data []byte) []float64 {
	var wide []float64
	for value := new(T); len(wide) <= MaxSites; wide = append(wide, float64(*value)) {
		size, err := binary.Decode(data, binary.LittleEndian, value)
		if err != nil {
			break
		}
		data = data[size:]
	}
	return wide
}
