package recording

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"
)

func TestEveryFormatGivesBackItsFrames(t *testing.T) {
	for name, write := range writers {
		t.Run(name, func(t *testing.T) {
			if strings.HasPrefix(name, "NWB") {
				requireHDF5(t)
			}
			for seed, shape := range [][4]int{{1, 2, 1, 1}, {777, 13, 100, 5}, {9001, 22, 2001, 8}, {640, 8, 64, 8}} {
				want := noise(uint64(seed), shape[0]+shape[1], shape[1])
				folder := filepath.Join(t.TempDir(), "données [2] d'été")
				file := write(t, folder, want, shape[2], shape[3])
				byFile, byFolder := mustOpen(t, Options{}, file), mustOpen(t, Options{}, folder)
				if FormatOf(file) != byFile.Info().Format || !bytes.HasPrefix(readAll(t, byFolder), want.bytes()) {
					t.Fatalf("shape %v: format %q by name, or wrong frames by folder", shape, FormatOf(file))
				}
				rapid.Check(t, func(t *rapid.T) {
					first := rapid.IntRange(0, want.frames()).Draw(t, "first")
					part := want.part(first, first+rapid.IntRange(0, want.frames()).Draw(t, "frames")).bytes()
					got := make([]byte, len(part))
					if err := byFile.ReadFrames(got, int64(first)); err != nil || !bytes.Equal(got, part) {
						t.Fatalf("shape %v: wrong frames, error %v", shape, err)
					}
				})
				if found, err := Find(t.Context(), folder); err != nil || len(found) != 1 || found[0].Bare || found[0].Err != nil ||
					mustOpen(t, Options{Stream: found[0].Stream}, found[0].Path).Info().Samples != byFile.Info().Samples {
					t.Fatalf("found %+v, error %v", found, err)
				}
			}
		})
	}
}

func TestStoredTypesAreConverted(t *testing.T) {
	s := noise(1, 40000, 4)
	floats := converted[float32](s, same)
	for name, c := range map[string]struct{ stored, want []byte }{
		"int8":   {converted[int8](s, same), s.bytes()},
		"uint16": {converted[uint16](s, func(v float64) float64 { return v + 32768 }), s.bytes()},
		"int32":  {converted[int32](s, same), floats},
		"<i8":    {converted[int64](s, same), floats},
		"single": {floats, floats},
		"double": {converted[float64](s, same), floats},
	} {
		path := put(t, filepath.Join(t.TempDir(), "a.dat"), slices.Concat([]byte("header"), c.stored, []byte{1}))
		rec := mustOpen(t, Options{Rate: 30000, Channels: 4, DType: name, Offset: 6}, path)
		if !bytes.Equal(readAll(t, rec), c.want) || !strings.Contains(rec.Info().Notes[0], "cut-off frame") {
			t.Errorf("%s: wrong frames, or notes %q", name, rec.Info().Notes)
		}
	}
}

func TestNaNIsRefusedOnlyOnChannelsInUse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		frames := make([]float32, 3*rapid.IntRange(1, 30).Draw(t, "frames"))
		for i := range frames {
			frames[i] = -math.MaxFloat32
		}
		at := rapid.IntRange(0, len(frames)-1).Draw(t, "at")
		frames[at] = float32(rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}).Draw(t, "value"))
		got := make([]float32, len(frames))
		err := FromFloat32(Info{Columns: 3, Channels: electrodes(2, 1)}, frames).ReadFrames(bytesOf(got), 0)
		sample, refused := errors.AsType[*SampleError](err)
		if refused != (at%3 < 2) || refused && *sample != (SampleError{int64(at / 3), at % 3}) || !refused && got[at] != 0 {
			t.Fatalf("error %v, value %g", err, got[at])
		}
	})
}

// sweep reads a recording as the sorter does: overlapping batches, handed out in order to several workers.
func sweep(rec frameReader, frames int64, frameBytes, batch, workers int) error {
	const margin = 64
	var next atomic.Int64
	var group errgroup.Group
	for range workers {
		group.Go(func() error {
			buffer := make([]byte, (batch+margin)*frameBytes)
			for {
				first := next.Add(int64(batch)) - int64(batch)
				if first >= frames {
					return nil
				}
				if err := rec.ReadFrames(buffer[:min(batch+margin, int(frames-first))*frameBytes], first); err != nil {
					return err
				}
			}
		})
	}
	return group.Wait()
}

// countingChunks is a reader of stripes so large that few are kept. It counts how often each is decoded.
func countingChunks(t *testing.T, stripes int, fail func(stripe int) error) (reader *chunkReader, decoded func() map[int]int) {
	const stripeFrames = 1000
	part := &segment{stored: int16Type, Info: Info{Columns: 1, Samples: int64(stripes * stripeFrames)}}
	layout, err := part.evenChunks("", stripeFrames, 1)
	if err != nil {
		t.Fatal(err)
	}
	layout.stripeBytes = 8 << 20
	var mutex sync.Mutex
	counts := map[int]int{}
	reader = &chunkReader{chunking: layout, close: func() error { return nil }, decode: func(_ []byte, stripe, _ int) error {
		mutex.Lock()
		counts[stripe]++
		mutex.Unlock()
		return fail(stripe)
	}}
	return reader, func() map[int]int {
		if err := reader.Close(); err != nil {
			t.Error(err)
		}
		return counts
	}
}

func TestAPassDecodesEachChunkOnce(t *testing.T) {
	reader, decoded := countingChunks(t, 200, func(int) error { return nil })
	if err := sweep(reader, 200_000, 2, 300, 1); err != nil {
		t.Fatal(err)
	}
	if counts := decoded(); len(counts) != 200 || slices.Max(slices.Collect(maps.Values(counts))) != 1 {
		t.Errorf("decodings by chunk: %v", counts)
	}
}

func TestReadersShareChunksAndOnlyForwardReadsLookAhead(t *testing.T) {
	reader, decoded := countingChunks(t, 200, func(int) error { return nil })
	var group errgroup.Group
	for range 16 {
		group.Go(func() error { return reader.ReadFrames(make([]byte, 200), 50_950) })
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	if counts := decoded(); !maps.Equal(counts, map[int]int{50: 1, 51: 1}) {
		t.Errorf("decodings by chunk: %v", counts)
	}
	reader, decoded = countingChunks(t, 200, func(int) error { return nil })
	if err := sweep(reader, 3000, 2, 500, 1); err != nil {
		t.Fatal(err)
	}
	if counts := decoded(); counts[3] != 1 {
		t.Errorf("nothing was decoded ahead: %v", counts)
	}
}

func TestAFailedChunkIsTriedAgain(t *testing.T) {
	fault := errors.New("the drive is away")
	reader, decoded := countingChunks(t, 3, func(int) error { return fault })
	defer decoded()
	if err := reader.ReadFrames(make([]byte, 2), 0); !errors.Is(err, fault) {
		t.Fatalf("error %v", err)
	}
	fault = nil
	if err := reader.ReadFrames(make([]byte, 2), 0); err != nil {
		t.Fatal(err)
	}
}
