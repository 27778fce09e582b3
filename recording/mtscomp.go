package recording

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"winnow/recording/internal/codec"
	"winnow/recording/internal/textfile"
)

// mtscompIndex is a .ch file.
type mtscompIndex struct {
	Algorithm   string  `json:"algorithm"`
	Bounds      []int64 `json:"chunk_bounds"`  // frames
	Offsets     []int64 `json:"chunk_offsets"` // bytes
	Order       string  `json:"chunk_order"`
	SpatialDiff bool    `json:"do_spatial_diff"`
	TimeDiff    bool    `json:"do_time_diff"`
	DType       string  `json:"dtype"`
	Columns     int     `json:"n_channels"`
	Rate        float64 `json:"sample_rate"`
}

func mtscompHeader(file string) string {
	if !hasExtension(file, ".cbin", ".ch") {
		return ""
	}
	return cmp.Or(companion(file, ".ch"), file)
}

func readMtscomp(header string) ([]*segment, error) {
	part := &segment{Info: Info{Format: FormatMtscomp}}
	if err := part.attachMtscomp(header); err != nil {
		return nil, err
	}
	part.Channels = electrodes(part.Columns, 1)
	return []*segment{part}, nil
}

// attachMtscomp gives the segment the data of a .cbin or .ch. What another header has set must agree.
func (s *segment) attachMtscomp(file string) error {
	header, data := companion(file, ".ch"), companion(file, ".cbin")
	if header == "" {
		return fmt.Errorf("%s cannot be decompressed without its index, %s.ch", file, stem(filepath.Base(file)))
	}
	index := mtscompIndex{Order: "F", Algorithm: "zlib"}
	if err := textfile.ReadJSON(header, &index); err != nil {
		return err
	}
	stored, err := parseDType(index.DType)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", header, err)
	case index.Algorithm != "zlib" || index.Order != "F" && index.Order != "C":
		return fmt.Errorf("%s uses algorithm %.20q and order %.20q; zlib in order F or C is supported", header, index.Algorithm, index.Order)
	case len(index.Bounds) == 0 || len(index.Bounds) != len(index.Offsets) || index.Offsets[0] < 0 || !slices.IsSorted(index.Offsets):
		return fmt.Errorf("%s is corrupt: its chunk_offsets do not rise, or do not match its chunk_bounds", header)
	case s.stored != nil && (s.stored != stored || s.Columns != index.Columns):
		return fmt.Errorf("%s has %d channels of %s, but %s says %d of %s", header, index.Columns, stored.name, s.Files[0], s.Columns, s.stored.name)
	}
	if err := checkColumns(header, index.Columns); err != nil {
		return err
	}
	s.Columns, s.stored, s.SampleRate, s.Files = index.Columns, stored, cmp.Or(s.SampleRate, index.Rate), append(s.Files, header)
	layout, err := s.chunksAt(header, index.Bounds, s.Columns)
	if err != nil {
		return err
	}
	layout.byColumn, s.Samples = index.Order == "F", index.Bounds[len(index.Bounds)-1]
	if data == "" {
		return nil
	}
	stat, err := os.Stat(data)
	if err != nil {
		return err
	}
	if whole, _ := slices.BinarySearch(index.Offsets, stat.Size()+1); whole < len(index.Offsets) {
		layout.bounds = index.Bounds[:max(whole, 1)]
		s.note("%s is cut short: it holds %d of its %d samples", stat.Name(), layout.bounds[len(layout.bounds)-1], s.Samples)
		s.Samples = layout.bounds[len(layout.bounds)-1]
	}
	s.Files = append(s.Files, data)
	s.open = func() (frameReader, error) {
		file, err := os.Open(data)
		return &chunkReader{chunking: layout, close: file.Close, decode: func(dst []byte, stripe, _ int) error {
			return index.decode(dst, file, stripe, stored)
		}}, err
	}
	return nil
}

func (index *mtscompIndex) decode(dst []byte, file *os.File, chunk int, stored *dtype) error {
	size := index.Offsets[chunk+1] - index.Offsets[chunk]
	if size > packedLimit(len(dst)) {
		return fmt.Errorf("%s is corrupt: its index gives chunk %d a size of %d bytes", file.Name(), chunk, size)
	}
	packed, release := borrow(int(size))
	defer release()
	if err := readAt(file, packed, index.Offsets[chunk]); err != nil {
		return err
	}
	if err := codec.Zlib(dst, packed); err != nil {
		return fmt.Errorf("%s is corrupt in the chunk at sample %d: %w", file.Name(), index.Bounds[chunk], err)
	}
	alongRows, acrossRows, rowValues := index.SpatialDiff, index.TimeDiff, index.Columns
	if index.Order == "F" {
		alongRows, acrossRows, rowValues = index.TimeDiff, index.SpatialDiff, len(dst)/stored.bytes/index.Columns
	}
	if alongRows {
		for row := range slices.Chunk(dst, rowValues*stored.bytes) {
			stored.accumulate(row, 1)
		}
	}
	if acrossRows {
		stored.accumulate(dst, rowValues)
	}
	return nil
}
