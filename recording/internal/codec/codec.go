// Package codec undoes the compression and byte shuffling of chunked recordings.
// Each decoder fills dst exactly or fails, so a chunk never takes more memory than its header allows.
package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Decoder fills dst from src.
type Decoder func(dst, src []byte) error

var (
	errSize     = errors.New("it does not decode to the size of a chunk")
	errChecksum = errors.New("its checksum is wrong")
)

func requireSize(got, want int, err error) error {
	if err == nil && got != want {
		return fmt.Errorf("%w: %d bytes, not %d", errSize, got, want)
	}
	return err
}

// Copy is the decoder of data that are not compressed.
func Copy(dst, src []byte) error {
	copy(dst, src)
	return requireSize(len(src), len(dst), nil)
}

// Zlib decodes a zlib stream and verifies its checksum.
func Zlib(dst, src []byte) error {
	stream, err := zlib.NewReader(bytes.NewReader(src))
	if err != nil {
		return err
	}
	return drain(dst, stream)
}

// Gzip decodes a gzip stream and verifies its checksum.
func Gzip(dst, src []byte) error {
	stream, err := gzip.NewReader(bytes.NewReader(src))
	if err != nil {
		return err
	}
	return drain(dst, stream)
}

func drain(dst []byte, stream io.Reader) error {
	if _, err := io.ReadFull(stream, dst); err != nil {
		return err
	}
	extra, err := io.Copy(io.Discard, io.LimitReader(stream, 1))
	return requireSize(len(dst)+int(extra), len(dst), err)
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// Zstd decodes Zstandard frames.
func Zstd(dst, src []byte) error {
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	decoded, err := decoder.DecodeAll(src, dst[:0:len(dst)])
	if err == nil && len(decoded) > 0 && len(dst) > 0 && &decoded[0] != &dst[0] {
		copy(dst, decoded)
	}
	return requireSize(len(decoded), len(dst), err)
}

// LZ4 decodes one LZ4 block.
func LZ4(dst, src []byte) error {
	size, err := lz4.UncompressBlock(src, dst)
	return requireSize(size, len(dst), err)
}

// SizedLZ4 decodes numcodecs' LZ4: the decoded size, then one block.
func SizedLZ4(dst, src []byte) error { return LZ4(dst, src[min(4, len(src)):]) }

// Fletcher32 verifies and removes the checksum that HDF5 puts after a chunk.
func Fletcher32(src []byte) ([]byte, error) {
	const modulus, safeWords = 65535, 1 << 20 // the sums of that many do not overflow
	if len(src) < 4 {
		return nil, errChecksum
	}
	data, stated := src[:len(src)-4], uint64(binary.LittleEndian.Uint32(src[len(src)-4:]))
	var low, high uint64
	for piece := range slices.Chunk(data, 2*safeWords) {
		for ; len(piece) >= 2; piece = piece[2:] {
			low += uint64(binary.BigEndian.Uint16(piece))
			high += low
		}
		if len(piece) == 1 {
			low += uint64(piece[0]) << 8
			high += low
		}
		low, high = low%modulus, high%modulus
	}
	if low != stated&0xffff%modulus || high != stated>>16%modulus {
		return nil, errChecksum
	}
	return data, nil
}

// LZF decodes liblzf's format, h5py's fast filter.
func LZF(dst, src []byte) error { return literalsAndMatches(dst, src, false) }

func bloscLZ(dst, src []byte) error { return literalsAndMatches(dst, src, true) }

// literalsAndMatches decodes LZF, or BloscLZ, which extends it. A control byte under 32 starts that
// many literals plus one; any other holds a match's length and the high bits of its distance.
func literalsAndMatches(dst, src []byte, extended bool) error {
	in, out := 0, 0
	next := func() int {
		if in++; in > len(src) {
			return 0
		}
		return int(src[in-1])
	}
	for in < len(src) {
		control := next()
		if extended && in == 1 {
			control &= 31
		}
		if control < 32 {
			if in+control >= len(src) || out+control >= len(dst) {
				return errSize
			}
			out, in = out+copy(dst[out:], src[in:][:control+1]), in+control+1
			continue
		}
		length := control>>5 + 2
		for more := length == 9; more; {
			extra := next()
			length, more = length+extra, extended && extra == 255
		}
		distance := control&31<<8 + next() + 1
		if extended && distance == 1<<13 {
			distance += next()<<8 + next()
		}
		if in > len(src) || distance > out || out+length > len(dst) {
			return errSize
		}
		// A match may overlap its own output; each copy then doubles what is there.
		for from, end := out-distance, out+length; out < end; {
			out += copy(dst[out:end], dst[from:out])
		}
	}
	return requireSize(out, len(dst), nil)
}
