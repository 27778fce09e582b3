package recording

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"winnow/recording/internal/codec"
	"winnow/recording/internal/textfile"
)

// zarrArray is a .zarray file of Zarr version 2.
type zarrArray struct {
	Shape, Chunks []int64
	DType, Order  string
	Fill          any    `json:"fill_value"`
	Separator     string `json:"dimension_separator"`
	Compressor    *zarrCodec
	Filters       []zarrCodec

	folder string
	stored *dtype
	steps  []codec.Decoder
}

type zarrCodec struct {
	ID, DType, AsType string
	ElementSize       int
}

func zarrHeader(file string) string {
	name, folder := filepath.Base(file), filepath.Dir(file)
	if name == ".zattrs" && isFile(filepath.Join(folder, "traces_seg0", ".zarray")) ||
		name == "zarr.json" && isFile(filepath.Join(folder, "traces_seg0", name)) {
		return file
	}
	return ""
}

func readZarr(header string) ([]*segment, error) {
	folder := filepath.Dir(header)
	if filepath.Base(header) == "zarr.json" {
		return nil, fmt.Errorf("%s is Zarr version 3, and only version 2 is supported: save it from SpikeInterface with format=\"binary\"", folder)
	}
	var attributes struct {
		SampleRate              float64 `json:"sampling_frequency"`
		Segments                int     `json:"num_segments"`
		Probe, ProbeGroup       *json.RawMessage
		Provenance, Annotations json.RawMessage
	}
	if err := textfile.ReadJSON(header, &attributes); err != nil {
		return nil, err
	}
	if err := checkSegments(header, attributes.Segments); err != nil {
		return nil, err
	}
	saved := siRecording{source: header, history: slices.Concat(attributes.Provenance, attributes.Annotations),
		property: func(name string) []float64 { return readSmallZarr(filepath.Join(folder, "properties", name)) }}
	if probes := cmp.Or(attributes.ProbeGroup, attributes.Probe); probes != nil {
		saved.probes = *probes
	}
	var segments []*segment
	for i := range max(attributes.Segments, 1) {
		part, err := openZarrArray(filepath.Join(folder, fmt.Sprint("traces_seg", i)))
		if err != nil {
			return nil, err
		}
		part.SampleRate, part.Files, part.run = attributes.SampleRate, slices.Insert(part.Files, 0, header), folder
		saved.describe(part)
		segments = append(segments, part)
	}
	return segments, nil
}

// openZarrArray describes a vector, or a matrix of time by columns.
func openZarrArray(folder string) (*segment, error) {
	header := filepath.Join(folder, ".zarray")
	array := &zarrArray{folder: folder}
	if err := textfile.ReadJSON(header, array); err != nil {
		return nil, err
	}
	if len(array.Shape) < 1 || len(array.Shape) > 2 || len(array.Chunks) != len(array.Shape) || array.Shape[0] < 0 {
		return nil, fmt.Errorf("%s is corrupt: it claims the shape %.4v in chunks of %.4v", header, array.Shape, array.Chunks)
	}
	if err := array.chooseDecoders(); err != nil {
		return nil, fmt.Errorf("%s: %w", header, err)
	}
	shape, chunk := append(slices.Clone(array.Shape), 1), append(slices.Clone(array.Chunks), 1)
	part := &segment{stored: array.stored, Info: Info{Samples: shape[0], Columns: int(shape[1]), Files: []string{header}}}
	if err := checkColumns(header, part.Columns); err != nil {
		return nil, err
	}
	layout, err := part.evenChunks(header, chunk[0], chunk[1])
	layout.byColumn = array.Order == "F"
	if err == nil && part.Samples > 0 && !isFile(array.chunkFile(len(layout.bounds)-2, 0)) {
		part.note("the last chunk of %s is missing and is read as a constant: the array may be unfinished or copied in part", filepath.Base(folder))
	}
	part.open = func() (frameReader, error) {
		return &chunkReader{chunking: layout, decode: array.decode, close: func() error { return nil }}, nil
	}
	return part, err
}

func (a *zarrArray) chooseDecoders() (err error) {
	if a.stored, err = parseDType(a.DType); err != nil {
		return err
	}
	stages := a.Filters
	if a.Compressor != nil {
		stages = append(stages, *a.Compressor)
	}
	compressors := map[string]codec.Decoder{"blosc": codec.Blosc, "zlib": codec.Zlib, "gzip": codec.Gzip, "zstd": codec.Zstd, "lz4": codec.SizedLZ4}
	for i, stage := range slices.Backward(stages) {
		switch {
		case compressors[stage.ID] != nil && i == len(stages)-1:
			a.steps = append(a.steps, compressors[stage.ID])
		case stage.ID == "shuffle" && i < mostFilters:
			a.steps = append(a.steps, codec.Shuffled(max(stage.ElementSize, 1)))
		case stage.ID == "delta" && i < mostFilters && stage.DType == a.DType && cmp.Or(stage.AsType, a.DType) == a.DType:
			a.steps = append(a.steps, func(dst, src []byte) error {
				err := codec.Copy(dst, src)
				a.stored.accumulate(dst, 1)
				return err
			})
		default:
			return fmt.Errorf("its codec %.20q is not one of blosc, zstd, lz4, zlib, gzip, shuffle and delta: "+
				"save it from SpikeInterface with the default compressor", stage.ID)
		}
	}
	return nil
}

func (a *zarrArray) chunkFile(stripe, chunk int) string {
	name := fmt.Sprint(stripe)
	if len(a.Shape) == 2 {
		name = fmt.Sprint(stripe, ".", chunk)
	}
	if a.Separator == "/" {
		name = strings.ReplaceAll(name, ".", "/")
	}
	return filepath.Join(a.folder, name)
}

func (a *zarrArray) decode(dst []byte, stripe, chunk int) error {
	path := a.chunkFile(stripe, chunk)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) && isFile(filepath.Join(a.folder, ".zarray")) {
		value, _ := a.Fill.(float64) // writers leave out a chunk that holds only this
		a.stored.fill(dst, value)
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	packed, release := borrow(int(min(fileSize(path), packedLimit(len(dst)))))
	defer release()
	if err := readAt(file, packed, 0); err != nil {
		return err
	}
	if err := runDecoders(dst, packed, a.steps); err != nil {
		return fmt.Errorf("%s is corrupt: %w", path, err)
	}
	return nil
}

// readSmallZarr gives the numbers of a property by rows, or nil if there are none to be had.
func readSmallZarr(folder string) []float64 {
	array, err := openZarrArray(folder)
	if err != nil || array.Samples > MaxColumns || array.Columns > 3 {
		return nil
	}
	rows, _ := array.open()
	defer rows.Close()
	values := make([]byte, int(array.Samples)*array.Columns*array.stored.bytes)
	if rows.ReadFrames(values, 0) != nil {
		return nil
	}
	return array.stored.floats(values)
}
