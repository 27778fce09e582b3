package recording

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"winnow/recording/hdf5"
)

// signal is interleaved frames.
type signal struct {
	values  []int16
	columns int
}

// noise is smooth in time, with another strength on each channel.
func noise(seed uint64, frames, columns int) signal {
	random := rand.New(rand.NewPCG(seed, 0))
	s := signal{make([]int16, frames*columns), columns}
	levels, gains := make([]float64, columns), make([]float64, columns)
	for i := range s.values {
		column := i % columns
		if i < columns {
			gains[column] = 5 + 5*random.Float64()
		}
		levels[column] = 0.6*levels[column] + random.NormFloat64()
		s.values[i] = int16(math.Round(levels[column] * gains[column]))
	}
	return s
}

func (s signal) frames() int   { return len(s.values) / s.columns }
func (s signal) bytes() []byte { return bytesOf(s.values) }

func (s signal) part(first, end int) signal {
	return signal{s.values[first*s.columns : min(end, s.frames())*s.columns], s.columns}
}

// block is a rectangle of the signal, padded with zeros.
func (s signal) block(first, frames, firstColumn, columns int, byColumn bool) []int16 {
	block := make([]int16, frames*columns)
	for t := range min(frames, s.frames()-first) {
		for c := range min(columns, s.columns-firstColumn) {
			at := t*columns + c
			if byColumn {
				at = c*frames + t
			}
			block[at] = s.values[(first+t)*s.columns+firstColumn+c]
		}
	}
	return block
}

func converted[T number](s signal, convert func(float64) float64) []byte {
	values := make([]T, len(s.values))
	for i, value := range s.values {
		values[i] = T(convert(float64(value)))
	}
	return bytesOf(values)
}

func same(value float64) float64 { return value }

func difference(values []int16, lag int) {
	for i := len(values) - 1; i >= lag; i-- {
		values[i] -= values[i-lag]
	}
}

func deflate(data []byte) []byte {
	var packed bytes.Buffer
	writer := zlib.NewWriter(&packed)
	_, _ = writer.Write(data) // to memory
	_ = writer.Close()
	return packed.Bytes()
}

func pack(values ...any) (data []byte) {
	for _, value := range values {
		if text, isText := value.(string); isText {
			data, value = binary.LittleEndian.AppendUint32(data, uint32(2*len(text))), utf16.Encode([]rune(text))
		}
		data, _ = binary.Append(data, binary.LittleEndian, value)
	}
	return data
}

// metaText is the header of a Neuropixels 1.0 file whose last column is the sync word. Later lines override earlier ones.
func metaText(columns int, lines ...string) string {
	text := fmt.Sprintf("typeThis=imec\nnSavedChans=%d\nsnsApLfSy=%d,0,1\nacqApLfSy=384,384,1\nsnsSaveChanSubset=0:%d,768\n"+
		"imSampRate=30000.25\nimAiRangeMax=0.6\nimDatPrb_type=0\n~imroTbl=(0,384)", columns, columns-1, columns-2)
	for channel := range 384 {
		text += fmt.Sprintf("(%d 0 0 500 250 1)", channel)
	}
	return text + "\n" + strings.Join(lines, "\n") + "\n"
}

func putSpikeGLX(t testing.TB, name string, s signal, lines ...string) string {
	put(t, name+".meta", []byte(metaText(s.columns, append([]string{fmt.Sprint("fileSizeBytes=", 2*len(s.values))}, lines...)...)))
	return put(t, name+".bin", s.bytes())
}

func putOpenEphys(t testing.TB, folder string, s signal, names ...string) string {
	stream := oebinStream{Folder: "Board-100.Probe/", Name: "ProbeA", SampleRate: 30000, SourceID: 100, RecorderID: 101, Columns: s.columns}
	for i := range s.columns {
		channel := oebinChannel{Name: fmt.Sprint("CH", i+1), BitVolts: 0.195}
		if i < len(names) {
			channel.Name, channel.History, _ = strings.Cut(names[i], "|")
		}
		stream.Channels = append(stream.Channels, channel)
	}
	putJSON(t, filepath.Join(folder, openEphysStructure), map[string]any{"continuous": []oebinStream{stream}})
	return put(t, filepath.Join(folder, "continuous", stream.Folder, "continuous.dat"), s.bytes())
}

// intanKind is a variant of Intan's formats. Each has a disabled amplifier, two digital inputs and an analog one;
// RHD has three auxiliary inputs, a supply voltage and a thermometer too.
type intanKind struct {
	rhs, dcSaved bool
	major, minor int16
}

func (k intanKind) header(amplifiers int) []byte {
	header := pack(uint32(rhdMagic), k.major, k.minor, float32(30000), [36]byte{}, "a note", "", uint32(math.MaxUint32), int16(1))
	others := []int16{1, 1, 1, 2, 3, 4, 4}
	switch {
	case k.rhs:
		header, others = pack(uint32(rhsMagic), k.major, k.minor, float32(30000), [60]byte{}, "", "", "", k.dcSaved, false, int16(14), "n/a"), []int16{3, 5, 5}
	case k.major >= 2:
		header = append(header, pack(int16(0), "n/a")...)
	case k.minor >= 3:
		header = append(header, pack(int16(0))...)
	}
	kinds := append(make([]int16, amplifiers+1), others...)
	header = append(header, pack(int16(2), "Port B", "B", [3]int16{0, 32, 32}, "Port A", "A", [3]int16{1, int16(len(kinds))})...)
	for i, kind := range kinds {
		header = append(header, pack(fmt.Sprintf("A-%03d", i), "", [2]int16{}, kind, i != amplifiers, false, [20]byte{})...)
		if k.rhs {
			header = append(header, 0, 0)
		}
	}
	return header
}

// file is the single-file layout, padded to whole blocks.
func (k intanKind) file(s signal) []byte {
	frames := 128
	if !k.rhs && k.major < 2 {
		frames = 60
	}
	otherWords := 3*frames/4 + 2 + 2*frames
	if k.rhs {
		if otherWords = (s.columns + 2) * frames; k.dcSaved {
			otherWords += s.columns * frames
		}
	}
	data := k.header(s.columns)
	for first := 0; first < s.frames(); first += frames {
		for i := range frames {
			data = binary.LittleEndian.AppendUint32(data, uint32(first+i))
		}
		for _, value := range s.block(first, frames, 0, s.columns, true) {
			data = binary.LittleEndian.AppendUint16(data, uint16(int(value)+32768))
		}
		data = append(data, make([]byte, 2*otherWords)...)
	}
	return data
}

func putIntanChannels(t testing.TB, folder string, s signal) string {
	for c := range s.columns {
		put(t, filepath.Join(folder, fmt.Sprintf("amp-A-%03d.dat", c)), bytesOf(s.block(0, s.frames(), c, 1, true)))
	}
	return put(t, filepath.Join(folder, "info.rhd"), intanKind{major: 3}.header(s.columns))
}

func putMtscomp(t testing.TB, name string, s signal, chunkFrames int, order string, spatial bool) string {
	index := mtscompIndex{"zlib", []int64{0}, []int64{0}, order, spatial, true, "int16", s.columns, 30000}
	var data []byte
	for first := 0; first < s.frames(); first += chunkFrames {
		chunk := s.part(first, first+chunkFrames)
		chunk.values = slices.Clone(chunk.values)
		difference(chunk.values, s.columns)
		for frame := range slices.Chunk(chunk.values, s.columns) {
			if spatial {
				difference(frame, 1)
			}
		}
		data = append(data, deflate(bytesOf(chunk.block(0, chunk.frames(), 0, s.columns, order == "F")))...)
		index.Bounds, index.Offsets = append(index.Bounds, int64(first+chunk.frames())), append(index.Offsets, int64(len(data)))
	}
	putJSON(t, name+".ch", index)
	return put(t, name+".cbin", data)
}

func putMDA(t testing.TB, folder string, s signal) string {
	put(t, filepath.Join(folder, "params.json"), []byte(`{"samplerate": 30000}`))
	return put(t, filepath.Join(folder, "raw.mda"), pack([3]int32{-4, 2, -2}, int64(s.columns), int64(s.frames()), s.values))
}

func putSIBinary(t testing.TB, folder string, s signal, timeAxis int) string {
	put(t, filepath.Join(folder, "traces_cached_seg0.raw"), bytesOf(s.block(0, s.frames(), 0, s.columns, timeAxis == 1)))
	return putJSON(t, filepath.Join(folder, "binary.json"), map[string]any{"kwargs": map[string]any{
		"file_paths": []string{`C:\data\traces_cached_seg0.raw`}, "sampling_frequency": 30000, "num_channels": s.columns,
		"dtype": "<i2", "time_axis": timeAxis, "gain_to_uV": 0.5,
	}})
}

// putZarr uses the delta filter and Zstandard.
func putZarr(t testing.TB, folder string, s signal, chunkFrames, chunkColumns int, order string) string {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		t.Fatal(err)
	}
	for first := 0; first < s.frames(); first += chunkFrames {
		for column := 0; column < s.columns; column += chunkColumns {
			chunk := s.block(first, chunkFrames, column, chunkColumns, order == "F")
			difference(chunk, 1)
			put(t, filepath.Join(folder, "traces_seg0", fmt.Sprint(first/chunkFrames, ".", column/chunkColumns)), encoder.EncodeAll(bytesOf(chunk), nil))
		}
	}
	put(t, filepath.Join(folder, "traces_seg0", ".zarray"), fmt.Appendf(nil, `{"shape": [%d, %d], "chunks": [%d, %d], "dtype": "<i2", "order": %q,
		"fill_value": 7, "compressor": {"id": "zstd"}, "filters": [{"id": "delta", "dtype": "<i2"}]}`, s.frames(), s.columns, chunkFrames, chunkColumns, order))
	put(t, filepath.Join(folder, ".zattrs"), []byte(`{"sampling_frequency": 30000, "num_segments": 1, "annotations": {"t_start": NaN}}`))
	return folder
}

// nwbKind is a way to store /acquisition/raw, whose channels are the electrode table's rows from 1 on.
type nwbKind struct {
	chunk      []int64 // with shuffle, gzip and checksums
	bigEndian  bool
	timestamps []float64
}

func putNWB(t testing.TB, path string, s signal, kind nwbKind) string {
	requireHDF5(t)
	put(t, path, nil)
	err := hdf5.With(func(h *hdf5.Library) {
		const truncate = 2
		file, double, text := h.Own("H5Fcreate", path, truncate, 0, 0), h.Global("H5T_IEEE_F64LE_g"), h.Own("H5Tcopy", h.Global("H5T_C_S1_g"))
		links, layout := h.Own("H5Pcreate", h.Global("H5P_CLS_LINK_CREATE_ID_g")), h.Own("H5Pcreate", h.Global("H5P_CLS_DATASET_CREATE_ID_g"))
		h.Do("H5Pset_create_intermediate_group", links, 1)
		h.Do("H5Tset_size", text, len("ElectricalSeries")+1)
		vector := func(name string, values []float64) int64 {
			set := h.Own("H5Dcreate2", file, name, double, h.Own("H5Screate_simple", 1, []int64{int64(len(values))}, 0), links, 0, 0)
			h.Do("H5Dwrite", set, double, 0, 0, 0, values)
			return set
		}
		attribute := func(object int64, name string, kind int64, value any) {
			h.Do("H5Awrite", h.Own("H5Acreate2", object, name, kind, h.Own("H5Screate", 0), 0, 0), kind, value)
		}
		attribute(h.Own("H5Gcreate2", file, "/acquisition/raw", links, 0, 0), "neurodata_type", text, "ElectricalSeries")
		if kind.chunk != nil {
			h.Do("H5Pset_chunk", layout, 2, []int64{min(kind.chunk[0], int64(s.frames())), min(kind.chunk[1], int64(s.columns))})
			h.Do("H5Pset_shuffle", layout)
			h.Do("H5Pset_deflate", layout, 1)
			h.Do("H5Pset_fletcher32", layout)
		}
		stored, shape := h.Global("H5T_STD_I16LE_g"), h.Own("H5Screate_simple", 2, []int64{int64(s.frames()), int64(s.columns)}, 0)
		if kind.bigEndian {
			stored = h.Global("H5T_STD_I16BE_g")
		}
		data := h.Own("H5Dcreate2", file, "/acquisition/raw/data", stored, shape, 0, layout, 0)
		h.Do("H5Dwrite", data, h.Global("H5T_STD_I16LE_g"), 0, 0, 0, s.values)
		attribute(data, "conversion", double, new(0.25e-6))
		if kind.timestamps != nil {
			vector("/acquisition/raw/timestamps", kind.timestamps)
		} else {
			attribute(vector("/acquisition/raw/starting_time", []float64{0}), "rate", double, new(30000.0))
		}
		rows := make([]float64, s.columns+1)
		for i := range rows {
			rows[i] = float64(i)
		}
		vector("/acquisition/raw/electrodes", rows[1:])
		vector(nwbElectrodes+"/rel_y", rows)
	})
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// writers store a signal in a folder, in chunks of about the given shape, and give its file.
var writers = map[string]func(t testing.TB, folder string, s signal, chunkFrames, chunkColumns int) string{
	"SpikeGLX": func(t testing.TB, folder string, s signal, _, _ int) string {
		return putSpikeGLX(t, filepath.Join(folder, "run_g0_t0.imec0.ap"), s)
	},
	"OpenEphys": func(t testing.TB, folder string, s signal, _, _ int) string {
		return putOpenEphys(t, filepath.Join(folder, "Record Node 101", "experiment1", "recording1"), s)
	},
	"RHD_1.2": intanWriter("a.rhd", intanKind{major: 1, minor: 2}),
	"RHD_1.5": intanWriter("a.rhd", intanKind{major: 1, minor: 5}),
	"RHD_3":   intanWriter("a.rhd", intanKind{major: 3}),
	"RHS":     intanWriter("a.rhs", intanKind{rhs: true, major: 1}),
	"RHS_DC":  intanWriter("a.rhs", intanKind{rhs: true, dcSaved: true, major: 3}),
	"Intan_per_signal": func(t testing.TB, folder string, s signal, _, _ int) string {
		put(t, filepath.Join(folder, "info.rhs"), intanKind{rhs: true, major: 3}.header(s.columns))
		return put(t, filepath.Join(folder, "amplifier.dat"), s.bytes())
	},
	"Intan_per_channel": func(t testing.TB, folder string, s signal, _, _ int) string { return putIntanChannels(t, folder, s) },
	"mtscomp": func(t testing.TB, folder string, s signal, frames, _ int) string {
		return putMtscomp(t, filepath.Join(folder, "a"), s, frames, "F", false)
	},
	"mtscomp_spatial": func(t testing.TB, folder string, s signal, frames, columns int) string {
		return putMtscomp(t, filepath.Join(folder, "a"), s, frames, "CF"[columns%2:][:1], true)
	},
	"MDA":          func(t testing.TB, folder string, s signal, _, _ int) string { return putMDA(t, folder, s) },
	"SI_binary":    func(t testing.TB, folder string, s signal, _, _ int) string { return putSIBinary(t, folder, s, 0) },
	"SI_by_column": func(t testing.TB, folder string, s signal, _, _ int) string { return putSIBinary(t, folder, s, 1) },
	"Zarr": func(t testing.TB, folder string, s signal, frames, columns int) string {
		return putZarr(t, filepath.Join(folder, "a.zarr"), s, frames, columns, "CF"[frames%2:][:1])
	},
	"NWB": func(t testing.TB, folder string, s signal, _, _ int) string {
		return putNWB(t, filepath.Join(folder, "a.nwb"), s, nwbKind{})
	},
	"NWB_big_endian": func(t testing.TB, folder string, s signal, _, _ int) string {
		return putNWB(t, filepath.Join(folder, "a.nwb"), s, nwbKind{bigEndian: true})
	},
	"NWB_gzip": func(t testing.TB, folder string, s signal, frames, columns int) string {
		return putNWB(t, filepath.Join(folder, "a.nwb"), s, nwbKind{chunk: []int64{int64(frames), int64(columns)}})
	},
}

func intanWriter(name string, kind intanKind) func(testing.TB, string, signal, int, int) string {
	return func(t testing.TB, folder string, s signal, _, _ int) string {
		return put(t, filepath.Join(folder, name), kind.file(s))
	}
}
