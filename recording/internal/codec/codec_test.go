package codec

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// sequence is what numcodecs and h5py compressed into the files of testdata.
func sequence() (data []byte) {
	for i := range 1003 {
		value := i*i/64%23*37 - 300
		if i >= 500 && i < 700 {
			value = 5
		}
		data = binary.LittleEndian.AppendUint16(data, uint16(value))
	}
	return data
}

var decoders = map[string]Decoder{"blosc": Blosc, "lz4": SizedLZ4, "lzf": LZF}

func eachSample(t testing.TB, use func(name string, packed []byte)) {
	files, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		if packed, err := os.ReadFile(filepath.Join("testdata", file.Name())); err == nil {
			use(file.Name(), packed)
		}
	}
}

func TestDecodersUndoTheReferenceEncoders(t *testing.T) {
	want := sequence()
	eachSample(t, func(name string, packed []byte) {
		decode, got := decoders[strings.Split(name, "-")[0]], make([]byte, len(want))
		if err := decode(got, packed); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s: wrong bytes, error %v", name, err)
		}
		if decode(got[1:], packed) == nil || decode(make([]byte, len(got)+1), packed) == nil || decode(got, packed[:len(packed)-1]) == nil {
			t.Errorf("%s: a wrong size or a cut is accepted", name)
		}
	})
}

func TestUnshuffling(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width, count := rapid.SampledFrom([]int{1, 2, 4, 8}).Draw(t, "width"), 8*rapid.IntRange(0, 20).Draw(t, "eights")
		want := rapid.SliceOfN(rapid.Byte(), width*count, width*count).Draw(t, "data")
		byBytes, byBits, got := make([]byte, len(want)), make([]byte, len(want)), make([]byte, len(want))
		for i, b := range want {
			value, plane := i/width, i%width
			byBytes[plane*count+value] = b
			for bit := range 8 {
				byBits[((8*plane+bit)*count+value)/8] |= b >> bit & 1 << (value % 8)
			}
		}
		if unshuffle(got, byBytes, width); !bytes.Equal(got, want) {
			t.Fatal("bytes")
		}
		clear(got)
		if unshuffleBits(got, byBits, width); !bytes.Equal(got, want) {
			t.Fatal("bits")
		}
	})
}

func FuzzDecoders(f *testing.F) {
	eachSample(f, func(_ string, packed []byte) { f.Add(packed) })
	f.Fuzz(func(t *testing.T, packed []byte) {
		for name, decode := range decoders {
			zeros, ones := make([]byte, 2006), bytes.Repeat([]byte{1}, 2006)
			if decode(zeros, packed) == nil && (decode(ones, packed) != nil || !bytes.Equal(zeros, ones)) {
				t.Errorf("%s leaves part of its output unwritten", name)
			}
		}
		_, _ = Fletcher32(packed)
	})
}
