package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// Bits of the flags byte of a Blosc header. The top three number the compressor.
const (
	bloscByteShuffle = 1 << 0
	bloscStored      = 1 << 1
	bloscBitShuffle  = 1 << 2
	bloscUnsplit     = 1 << 4
	bloscHeaderBytes = 16
)

var (
	bloscDecoders = map[byte]Decoder{0: bloscLZ, 1: LZ4, 3: Zlib, 4: Zstd}
	errBloscBlock = errors.New("a Blosc block lies outside its chunk")
)

// Blosc decodes a Blosc 1 chunk: a header, the offset of each block, then blocks that were
// shuffled and compressed one by one.
func Blosc(dst, src []byte) error {
	word := func(at int) int { return int(binary.LittleEndian.Uint32(src[at:])) }
	if len(src) < bloscHeaderBytes || src[0] > 2 || src[3] == 0 {
		return errors.New("it has no Blosc 1 header")
	}
	flags, width, blockBytes := src[2], int(src[3]), word(8)
	if err := requireSize(word(4), len(dst), nil); err != nil {
		return err
	}
	if flags&bloscStored != 0 {
		return Copy(dst, src[bloscHeaderBytes:])
	}
	decode, known := bloscDecoders[flags>>5]
	if !known {
		return fmt.Errorf("it uses Blosc compressor %d; blosclz, lz4, zlib and zstd are supported", flags>>5)
	}
	if blockBytes == 0 || bloscHeaderBytes+(len(dst)+blockBytes-1)/blockBytes*4 > len(src) {
		return errBloscBlock
	}
	scratch := make([]byte, min(blockBytes, len(dst)))
	for i := 0; len(dst) > 0; i++ {
		block := dst[:min(blockBytes, len(dst))]
		shuffled := scratch[:len(block)]
		// A full block may be compressed as one stream per byte of a value.
		streams := 1
		if flags&bloscUnsplit == 0 && width <= 16 && len(block) == blockBytes && blockBytes/width >= 128 {
			streams = width
		}
		at := word(bloscHeaderBytes + 4*i)
		for s := range streams {
			if at+4 > len(src) || word(at) > len(src)-at-4 {
				return errBloscBlock
			}
			packed, part := src[at+4:][:word(at)], shuffled[s*(len(block)/streams):][:len(block)/streams]
			if len(packed) == len(part) {
				copy(part, packed)
			} else if err := decode(part, packed); err != nil {
				return err
			}
			at += 4 + len(packed)
		}
		switch {
		case flags&bloscByteShuffle != 0 && width > 1:
			unshuffle(block, shuffled, width)
		case flags&bloscBitShuffle != 0 && len(block)/width%8 == 0:
			unshuffleBits(block, shuffled, width)
		default:
			copy(block, shuffled)
		}
		dst = dst[len(block):]
	}
	return nil
}
