package recording

import (
	"crypto/sha256"
	"encoding/hex"
	"math"
	"os"
	"path/filepath"
	"slices"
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

func mustOpen(t testing.TB, opt Options, paths ...string) Recording {
	t.Helper()
	rec, err := Open(paths, opt)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := rec.Close(); err != nil {
			t.Error(err)
		}
	})
	return rec
}

func mustDescribe(t testing.TB, opt Options, paths ...string) *Info {
	t.Helper()
	info, err := Describe(paths, opt)
	if err != nil {
		t.Fatal(err)
	}
	return info
}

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
