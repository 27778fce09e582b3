package recording

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"winnow/recording/internal/textfile"
)

// publicAnswers gives a folder of the public test data and its reference readers' answers.
func publicAnswers[T any](t *testing.T, name string) (folder string, answers map[string]T) {
	t.Helper()
	if os.Getenv("WINNOW_TEST_DATA") == "" {
		t.Skip("WINNOW_TEST_DATA is not set")
	}
	folder = filepath.Join(os.Getenv("WINNOW_TEST_DATA"), name)
	var file struct{ Entries map[string]T }
	if err := textfile.ReadJSON(filepath.Join(folder, "expected.json"), &file); err != nil || len(file.Entries) == 0 {
		t.Fatalf("no answers: %v", err)
	}
	return folder, file.Entries
}

type samplesAnswer struct {
	Samples int64  `json:"n_samples"`
	Columns int    `json:"n_columns"`
	DType   string `json:"dtype"`
	SHA256  string `json:"sha256_samples"`
}

// verify compares the first columns of a segment with the stored values.
func (want samplesAnswer) verify(t *testing.T, rec Recording, segment int) {
	t.Helper()
	info := rec.Info()
	bounds := append(slices.Clone(info.Segments), info.Samples)
	if got := bounds[segment+1] - bounds[segment]; got != want.Samples {
		t.Fatalf("%d samples, want %d", got, want.Samples)
	}
	data := make([]byte, int(want.Samples)*info.FrameBytes())
	if err := rec.ReadFrames(data, bounds[segment]); err != nil {
		t.Fatal(err)
	}
	if want.DType == "uint16" {
		centreUint16(data, data)
	}
	hash := sha256.New()
	for frame := range slices.Chunk(data, info.FrameBytes()) {
		hash.Write(frame[:want.Columns*info.Type.Bytes()])
	}
	if got := hex.EncodeToString(hash.Sum(nil)); got != want.SHA256 {
		t.Errorf("the samples hash to %s, want %s", got, want.SHA256)
	}
}

type geometryAnswer struct {
	Sites    int            `json:"n_sites"`
	First    [][2]float64   `json:"first_xy_um"`
	Last     [2]float64     `json:"last_xy_um"`
	Sum      [2]float64     `json:"sum_xy_um"`
	PerShank map[string]int `json:"sites_per_shank"`
}

func (want *geometryAnswer) verify(t *testing.T, channels []Channel) {
	t.Helper()
	if len(channels) != want.Sites {
		t.Fatalf("%d sites, want %d", len(channels), want.Sites)
	}
	var sum [2]float64
	shanks := map[int]bool{}
	for i, channel := range channels {
		at := [2]float64{channel.X, channel.Y}
		sum[0], sum[1], shanks[channel.Shank] = sum[0]+at[0], sum[1]+at[1], true
		if i < len(want.First) && !samePlace(at, want.First[i]) || i == want.Sites-1 && !samePlace(at, want.Last) {
			t.Errorf("site %d is at %v", i, at)
		}
	}
	if !samePlace(sum, want.Sum) || len(shanks) != len(want.PerShank) {
		t.Errorf("positions sum to %v on %d shanks, want %v on %d", sum, len(shanks), want.Sum, len(want.PerShank))
	}
}

func samePlace(a, b [2]float64) bool { return math.Hypot(a[0]-b[0], a[1]-b[1]) < 1e-6 }

func TestPublicSpikeGLX(t *testing.T) {
	folder, answers := publicAnswers[struct {
		Rate     float64   `json:"sample_rate"`
		Columns  int       `json:"n_saved_channels"`
		Stated   int64     `json:"n_samples_by_meta"`
		AP       int       `json:"n_ap"`
		LF       int       `json:"n_lf"`
		Gains    []float64 `json:"uv_per_bit"`
		Delays   []float64 `json:"sample_shift_first28"`
		Geometry *geometryAnswer
		GeomMap  *geometryAnswer `json:"geom_map"`
		Bin      *samplesAnswer
	}](t, "spikeglx")
	for name, want := range answers {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(folder, name)
			info := mustDescribe(t, Options{}, path)
			if !near(info.SampleRate, want.Rate, 1e-11) || info.Columns != want.Columns || len(info.Channels) != want.AP+want.LF {
				t.Fatalf("%g Hz, %d columns, %d electrodes", info.SampleRate, info.Columns, len(info.Channels))
			}
			text, _ := os.ReadFile(path)
			aligned := parseMeta(string(text)).has("catGTCmdline0")
			for i, channel := range info.Channels {
				if !near(channel.UVPerBit, want.Gains[0], 1e-9) {
					t.Fatalf("channel %d has gain %g, want %g", i, channel.UVPerBit, want.Gains[0])
				}
				if aligned && channel.DelaySamples != 0 || !aligned && i < len(want.Delays) && math.Abs(channel.DelaySamples-want.Delays[i]) > 1e-5 {
					t.Fatalf("channel %d has delay %g", i, channel.DelaySamples)
				}
			}
			if want.GeomMap != nil {
				want.Geometry = want.GeomMap
			}
			if want.Geometry != nil {
				want.Geometry.verify(t, info.Channels)
			}
			_, err := Open([]string{path}, Options{})
			switch {
			case want.Bin != nil && want.AP > 0:
				want.Bin.verify(t, mustOpen(t, Options{}, stem(path)+".bin"), 0)
			case err == nil:
				t.Error("it opened for sorting")
			case want.Bin == nil && info.Samples != want.Stated:
				t.Errorf("%d samples, want %d", info.Samples, want.Stated)
			}
		})
	}
}

type streamAnswer struct {
	samplesAnswer
	Block, Segment int
	Stream         string
	Rate           float64   `json:"sample_rate"`
	Gains          []float64 `json:"gain_per_bit"`
}

func (want streamAnswer) verifyStream(t *testing.T, rec Recording) {
	t.Helper()
	want.verify(t, rec, want.Block+want.Segment)
	if info := rec.Info(); info.SampleRate != want.Rate || len(info.Channels) != want.Columns || !near(info.Channels[0].UVPerBit, want.Gains[0], 1e-9) {
		t.Errorf("%g Hz, %d electrodes, gain %g", info.SampleRate, len(info.Channels), info.Channels[0].UVPerBit)
	}
}

func TestPublicOpenEphys(t *testing.T) {
	folder, answers := publicAnswers[struct {
		Streams []streamAnswer
		Probes  map[string]*geometryAnswer
	}](t, "openephys")
	for name, want := range answers {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(folder, name)
			for _, stream := range want.Streams {
				if stream.Gains[0] > 0.1 && stream.Gains[0] < 1 { // neither volts nor the sync line
					_, own, _ := strings.Cut(stream.Stream, "#")
					stream.verifyStream(t, mustOpen(t, Options{Stream: own}, path))
				}
			}
			for probeName, geometry := range want.Probes {
				root := filepath.Dir(path)
				if filepath.Base(root) == "settings" {
					root = recordingForSettings(t, path, probeName, geometry.Sites)
				}
				info := mustDescribe(t, Options{Stream: probeName}, root)
				geometry.verify(t, info.Channels)
				if info.Channels[2].DelaySamples == 0 {
					t.Error("no ADC delays")
				}
			}
		})
	}
}

// recordingForSettings makes the header of a recording with one stream of a settings file.
func recordingForSettings(t *testing.T, settings, probeName string, channels int) string {
	root, err := readOpenEphysSettings(settings)
	text, _ := os.ReadFile(settings)
	if err != nil {
		t.Fatal(err)
	}
	source := root.search(func(e *element) bool { return e.attribute("name") == "Neuropix-PXI" })[0]
	id, _ := strconv.Atoi(source.attribute("nodeId"))
	stream := oebinStream{Folder: probeName, Name: probeName, SampleRate: 30000, SourceID: id}
	for i := range channels {
		stream.Channels = append(stream.Channels, oebinChannel{Name: fmt.Sprint("CH", i+1), BitVolts: 0.195})
	}
	node := t.TempDir()
	put(t, filepath.Join(node, "settings.xml"), text)
	putJSON(t, filepath.Join(node, "experiment1", "recording1", openEphysStructure), map[string]any{"continuous": []oebinStream{stream}})
	return node
}

func TestPublicIntan(t *testing.T) {
	folder, answers := publicAnswers[struct{ Streams []streamAnswer }](t, "intan")
	for name, want := range answers {
		want.Streams[0].verifyStream(t, mustOpen(t, Options{}, filepath.Join(folder, name)))
	}
}

func TestPublicMtscompAndMDA(t *testing.T) {
	folder, answers := publicAnswers[samplesAnswer](t, "mtscomp")
	answers["Noise4Sam_g0_t0.imec0.ap.ch"].verify(t, mustOpen(t, Options{}, folder), 0)
	if info := mustDescribe(t, Options{}, filepath.Join(folder, "header_only.imec0.ap.ch")); info.Samples != 30000 || info.Columns != 385 {
		t.Errorf("the index alone gives %d by %d", info.Samples, info.Columns)
	}
	folder, answers = publicAnswers[samplesAnswer](t, "mda")
	answers["locust_2s.mda"].verify(t, mustOpen(t, Options{Rate: 15000}, folder), 0)
}

func TestPublicSpikeInterface(t *testing.T) {
	folder, answers := publicAnswers[struct {
		Rate     float64   `json:"sample_rate"`
		Gains    []float64 `json:"uv_per_bit"`
		Geometry *geometryAnswer
		Segments []samplesAnswer
	}](t, "spikeinterface")
	for name, want := range answers {
		rec := mustOpen(t, Options{}, filepath.Join(folder, name))
		want.Geometry.verify(t, rec.Info().Channels)
		if info := rec.Info(); info.SampleRate != want.Rate || info.HasGain != (want.Gains != nil) {
			t.Errorf("%s: %g Hz, gain known: %v", name, info.SampleRate, info.HasGain)
		}
		for i, segment := range want.Segments {
			segment.verify(t, rec, i)
		}
	}
}

func TestPublicNWB(t *testing.T) {
	folder, answers := publicAnswers[struct {
		Series map[string]struct {
			samplesAnswer
			Rate, Conversion float64
			Factors          []float64 `json:"channel_conversion"`
			First            []float64 `json:"first_row_first8"`
		}
	}](t, "nwb")
	requireHDF5(t)
	for name, file := range answers {
		for series, want := range file.Series {
			path, opt := filepath.Join(folder, name), Options{Stream: series}
			info := mustDescribe(t, opt, path)
			if !near(info.Channels[0].UVPerBit, 1e6*want.Conversion*append(want.Factors, 1)[0], 1e-6) || want.Rate > 0 && info.SampleRate != want.Rate {
				t.Errorf("%s%s: gain %g at %g Hz", name, series, info.Channels[0].UVPerBit, info.SampleRate)
			}
			parts, _, _ := resolve([]string{path}, opt)
			rec, err := openSegments(path, parts, info) // the made-up ones are too slow for Open
			if err != nil {
				t.Fatal(err)
			}
			if want.DType != "float64" {
				want.verify(t, rec, 0)
			} else if got := view[float32](readAll(t, rec))[1]; got != float32(want.First[1]) {
				t.Errorf("%s%s starts with %g", name, series, got)
			}
			if err := rec.Close(); err != nil {
				t.Error(err)
			}
		}
	}
}
