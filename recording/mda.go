package recording

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"winnow/recording/internal/textfile"
	"winnow/recording/probe"
)

var mdaTypes = map[int32]string{-2: "u1", -3: "f4", -4: "i2", -5: "i4", -6: "u2", -7: "f8", -8: "u4"}

// readMDA also takes the rate from params.json and the geometry from geom.csv, as MountainSort does.
func readMDA(path string) ([]*segment, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	stored, shape, offset, err := parseMDAHeader(file)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s is corrupt, or is not MDA: %w", path, err)
	case len(shape) > 2:
		return nil, fmt.Errorf("%s is %w: it has %d dimensions, not channels by time", path, ErrNotRecording, len(shape))
	case strings.HasPrefix(strings.ToLower(filepath.Base(path)), "firings"):
		return nil, fmt.Errorf("%s is %w: it lists sorted spikes", path, ErrNotRecording)
	case len(shape) == 1 || shape[1] == 1:
		shape = []int64{1, shape[0]}
	}
	part := &segment{Info: Info{Columns: int(shape[0])}, stored: stored}
	if err := part.attachFlat(path, offset); err != nil {
		return nil, err
	}
	if part.Samples < shape[1] {
		part.note("%s is cut short: it holds %d of its %d samples", filepath.Base(path), part.Samples, shape[1])
	} else if part.Samples > shape[1] {
		part.Samples, part.Flat = shape[1], nil
	}
	part.Channels = electrodes(part.Columns, 1)
	if params := existing(filepath.Join(filepath.Dir(path), "params.json")); params != "" {
		var stated struct{ SampleRate float64 }
		if err := textfile.ReadJSON(params, &stated); err != nil {
			return nil, err
		}
		part.SampleRate = stated.SampleRate
	}
	if geometry := existing(filepath.Join(filepath.Dir(path), "geom.csv")); geometry != "" {
		layout, err := probe.Load(geometry, 0)
		if err == nil && len(layout.Sites) != part.Columns {
			err = fmt.Errorf("it has %d sites for %d channels", len(layout.Sites), part.Columns)
		}
		part.adopt(geometry, layout, err)
	}
	return []*segment{part}, nil
}

func parseMDAHeader(file io.Reader) (stored *dtype, shape []int64, offset int64, err error) {
	const mostDimensions = 50
	var header struct{ Type, ValueBytes, Dimensions int32 }
	if err := binary.Read(file, binary.LittleEndian, &header); err != nil {
		return nil, nil, 0, errCutHeader
	}
	if stored, err = parseDType(mdaTypes[header.Type]); err != nil {
		return nil, nil, 0, fmt.Errorf("its type code is %d, not -2 to -8", header.Type)
	}
	dimensions, sizeBytes := int(header.Dimensions), 4
	if dimensions < 0 {
		dimensions, sizeBytes = -dimensions, 8
	}
	if dimensions == 0 || dimensions > mostDimensions || int(header.ValueBytes) != stored.bytes {
		return nil, nil, 0, fmt.Errorf("it claims %d dimensions of %s in %d bytes", dimensions, stored.name, header.ValueBytes)
	}
	for range dimensions {
		var size [8]byte
		if _, err := io.ReadFull(file, size[:sizeBytes]); err != nil {
			return nil, nil, 0, errCutHeader
		}
		if shape = append(shape, int64(binary.LittleEndian.Uint64(size[:]))); shape[len(shape)-1] < 0 {
			return nil, nil, 0, fmt.Errorf("it claims the shape %v", shape)
		}
	}
	return stored, shape, int64(12 + dimensions*sizeBytes), nil
}
