package recording

import (
	"cmp"
	"errors"
	"math"
	"math/bits"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func plus(s signal, extra func(frame, column int) float64) signal {
	sum := signal{slices.Clone(s.values), s.columns}
	for i := range sum.values {
		sum.values[i] += int16(extra(i/s.columns, i%s.columns))
	}
	return sum
}

// verdict gives the options that Open proposes, or nil if it accepts those given.
func verdict(t *testing.T, path string, opt Options) *Options {
	t.Helper()
	opt.Rate = 30000
	rec, err := Open([]string{path}, opt)
	if misread, found := errors.AsType[*MisreadError](err); found {
		return &misread.Likely
	}
	if err != nil {
		t.Fatal(err)
	}
	defer rec.Close()
	return nil
}

func requireCountIsFound(t *testing.T, path string, opt Options, wrong ...int) {
	t.Helper()
	right := opt.Channels
	if likely := verdict(t, path, opt); likely != nil {
		t.Errorf("%d channels are right, but it proposes %+v", right, *likely)
	}
	for _, opt.Channels = range wrong {
		if likely := verdict(t, path, opt); likely == nil || likely.Channels != right {
			t.Errorf("given %d channels for %d, it proposes %+v", opt.Channels, right, likely)
		}
	}
	opt.Channels = 0
	_, err := Open([]string{path}, opt)
	if missing, found := errors.AsType[*MissingError](err); !found || missing.Guess.Channels != right {
		t.Errorf("with no count for %d: %v", right, err)
	}
}

func TestAWrongChannelCountIsCaught(t *testing.T) {
	for _, columns := range []int{4, 33, 64, 385} {
		path := put(t, filepath.Join(t.TempDir(), "a.bin"), noise(1, max(300, 60_000/columns), columns).bytes())
		requireCountIsFound(t, path, Options{Channels: columns}, columns-1, columns/2, 2*columns)
		if verdict(t, path, Options{Channels: columns + 1, Trust: true}) != nil {
			t.Error("--trust is not heeded")
		}
	}
}

func TestPublicRecordingsGiveAwayTheirChannelCount(t *testing.T) {
	folder, _ := publicAnswers[any](t, "raw")
	requireCountIsFound(t, filepath.Join(folder, "locust_tetrode"), Options{Channels: 4}, 3, 8)
	requireCountIsFound(t, filepath.Join(folder, "whitematter_64ch"), Options{Channels: 64, Offset: 8}, 32, 65, 256)
	for name, columns := range map[string]int{
		"spikeglx/Noise4Sam_g0/*/*.bin": 385, "openephys/v0.6_np1_sync/*/*/*/continuous/*/*.dat": 385,
		"openephys/rhythm_with_adc/*/*/continuous/*/*.dat": 6, "intan/per_signal/amplifier.dat": 64,
	} {
		files, _ := filepath.Glob(filepath.Join(folder, "..", name))
		data, err := os.ReadFile(files[0])
		if err != nil {
			t.Fatal(err)
		}
		requireCountIsFound(t, put(t, filepath.Join(t.TempDir(), "a.bin"), data), Options{Channels: columns}, columns-1)
	}
}

func TestRightFilesRaiseNoAlarm(t *testing.T) {
	const frames = 6000
	random := rand.New(rand.NewPCG(1, 2))
	common := noise(9, 35*frames+35, 1).values
	for name, extra := range map[string]func(frame, column int) float64{
		"white noise":          func(_, _ int) float64 { return 300 * random.NormFloat64() },
		"offsets":              func(_, c int) float64 { return float64(16384 + 40*c) },
		"mains":                func(f, _ int) float64 { return 2000 * math.Sin(float64(f)*2*math.Pi/600) },
		"common noise":         func(f, _ int) float64 { return 5 * float64(common[20*f]) },
		"sampled in turn":      func(f, c int) float64 { return 10 * float64(common[f*35+c]) },
		"tetrodes":             func(f, c int) float64 { return 5 * float64(common[f*35+c/4*4]) },
		"half the sample rate": func(f, _ int) float64 { return float64(f % 2 * 60) },
		"every fourth frame":   func(f, _ int) float64 { return float64(f % 4 / 3 * 40) },
		"a held input":         func(f, c int) float64 { return float64(c%4/3) * 100 * float64(common[f/4]) },
		"a rare artifact":      func(f, _ int) float64 { return float64(max(0, 9-f%3000) * 3000) },
	} {
		for seed, columns := range []int{1, 2, 4, 32} {
			path := put(t, filepath.Join(t.TempDir(), "a.bin"), plus(noise(uint64(seed), frames, columns), extra).bytes())
			if likely := verdict(t, path, Options{Channels: columns}); likely != nil {
				t.Errorf("%s on %d channels: it proposes %+v", name, columns, *likely)
			}
		}
	}
	if likely := verdict(t, put(t, filepath.Join(t.TempDir(), "a.bin"), make([]byte, 1<<16)), Options{Channels: 4}); likely != nil {
		t.Errorf("zeros: it proposes %+v", *likely)
	}
}

func TestAWrongTypeIsCaught(t *testing.T) {
	s := noise(2, 4000, 8)
	for _, c := range []struct {
		right string
		data  []byte
		wrong string
	}{
		{"int16", s.bytes(), "float32 float64 uint16 int32 int8"},
		{"int16", converted[int16](s, func(v float64) float64 { return v - 18000 }), "float32 float64"},
		{"uint16", converted[uint16](s, func(v float64) float64 { return v + 32768 }), "int16 float32"},
		{"float32", converted[float32](s, same), "int16 float64 int32"},
		{"float32", converted[float32](s, func(v float64) float64 { return v * 0.195e-6 }), "int16 uint16 float64"},
		{"float64", converted[float64](s, same), "int16 float32"},
		{"float64", converted[float64](s, math.Cbrt), "int16 float32"},
		{"int32", converted[int32](s, same), "int16 float32"},
	} {
		path := put(t, filepath.Join(t.TempDir(), "a.bin"), c.data)
		if likely := verdict(t, path, Options{Channels: 8, DType: c.right}); likely != nil {
			t.Errorf("%s is right, but it proposes %+v", c.right, *likely)
		}
		for given := range strings.FieldsSeq(c.wrong) {
			if likely := verdict(t, path, Options{Channels: 8, DType: given}); likely == nil || cmp.Or(likely.DType, "int16") != c.right || likely.Channels != 8 {
				t.Errorf("given %s for %s, it proposes %+v", given, c.right, likely)
			}
		}
	}
}

func TestOtherMisreadingsAreNamed(t *testing.T) {
	s := noise(3, 8000, 8)
	swapped := converted[uint16](s, func(v float64) float64 { return float64(bits.ReverseBytes16(uint16(int16(v)))) })
	withNaN := converted[float32](s, same)
	view[float32](withNaN)[len(s.values)-3] = float32(math.NaN())
	for want, c := range map[string]struct {
		data  []byte
		dtype string
	}{
		"big-endian":                      {data: swapped},
		"try --offset 3":                  {data: append([]byte("abc"), s.bytes()...)},
		"one whole channel after another": {data: bytesOf(s.block(0, 8000, 0, 8, true))},
		"channel 5 is NaN":                {withNaN, "float32"},
	} {
		requireRefusal(t, want, Options{Rate: 30000, Channels: 8, DType: c.dtype}, put(t, filepath.Join(t.TempDir(), "a.bin"), c.data))
	}
	withoutSync := putSpikeGLX(t, filepath.Join(t.TempDir(), "a.ap"), noise(1, 10, 9))
	requireRefusal(t, "look like 8 channels, not the 9 in its header", Options{}, put(t, withoutSync, s.bytes()))
}

// An excerpt of a wide probe has few frames to each column, in which any period may show by chance.
func TestWideProbesRaiseNoAlarm(t *testing.T) {
	const columns, pieces, values = 1536, 16, 32 << 10
	for seed := range uint64(24) {
		random, s := rand.New(rand.NewPCG(seed, 1)), &series{}
		offsets, common := make([]float64, columns), 6*float64(seed%2)
		for i := range offsets {
			offsets[i] = 25 * float64(1-seed%2) * random.NormFloat64()
		}
		for range pieces {
			start, piece, previous := random.Int64N(1<<32), make([]float64, values), make([]float64, columns)
			var shared, neighbour float64
			for i := range piece {
				frame, column := (start+int64(i))/columns, (start+int64(i))%columns
				if column == 0 {
					shared = common * random.NormFloat64()
				}
				fresh := random.NormFloat64()
				neighbour, previous[column] = 0.5*neighbour+fresh+0.5*previous[column], fresh
				piece[i] = offsets[column] + 3*neighbour + shared + 17*math.Sin(float64(frame)/650+float64(column%384)/96)
			}
			s.pieces, s.starts = append(s.pieces, piece), append(s.starts, start)
		}
		if likely := s.likelyColumns(columns); likely != 0 {
			t.Errorf("seed %d: it proposes %d channels", seed, likely)
		}
	}
}
