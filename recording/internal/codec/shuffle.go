package codec

import "encoding/binary"

// Shuffled is the decoder of byte-shuffled values of width bytes.
func Shuffled(width int) Decoder {
	return func(dst, src []byte) error {
		if len(src) == len(dst) {
			unshuffle(dst, src, min(width, len(src)+1))
		}
		return requireSize(len(src), len(dst), nil)
	}
}

// unshuffle restores values of width bytes from planes that each hold one byte of every value.
func unshuffle(dst, src []byte, width int) {
	count := len(src) / width
	done := 0
	if width == 2 {
		low, high := src[:count], src[count:]
		for ; done+4 <= count; done += 4 {
			binary.LittleEndian.PutUint64(dst[2*done:], spread(low[done:])|spread(high[done:])<<8)
		}
	}
	for plane := range width {
		for i, value := range src[plane*count:][done:count] {
			dst[(done+i)*width+plane] = value
		}
	}
	copy(dst[count*width:], src[count*width:])
}

// spread puts four bytes in the even bytes of a word.
func spread(four []byte) uint64 {
	x := uint64(binary.LittleEndian.Uint32(four))
	x = (x | x<<16) & 0x0000ffff0000ffff
	return (x | x<<8) & 0x00ff00ff00ff00ff
}

// unshuffleBits restores a multiple of eight values from planes that each hold one bit of every
// value. It overwrites src.
func unshuffleBits(dst, src []byte, width int) {
	count := len(src) / width
	planeBytes := count / 8
	for b := range width {
		planes, bytes := src[b*count:][:count], dst[b*count:][:count]
		i := 0
		for ; i+8 <= planeBytes; i += 8 {
			transpose64(bytes[8*i:], planes[i:], planeBytes)
		}
		for ; i < planeBytes; i++ {
			var square uint64
			for bit := range 8 {
				square |= uint64(planes[bit*planeBytes+i]) << (8 * bit)
			}
			binary.LittleEndian.PutUint64(bytes[8*i:], transposeBits(square))
		}
	}
	copy(src, dst[:count*width])
	unshuffle(dst, src, width)
}

// transpose64 makes 64 bytes from eight bytes of each of eight bit planes.
func transpose64(dst, planes []byte, stride int) {
	row := func(i int) uint64 { return binary.LittleEndian.Uint64(planes[i*stride:]) }
	r0, r1, r2, r3, r4, r5, r6, r7 := row(0), row(1), row(2), row(3), row(4), row(5), row(6), row(7)
	const halves, quarters, eighths = 0x00000000ffffffff, 0x0000ffff0000ffff, 0x00ff00ff00ff00ff
	r0, r4 = exchange(r0, r4, 32, halves)
	r1, r5 = exchange(r1, r5, 32, halves)
	r2, r6 = exchange(r2, r6, 32, halves)
	r3, r7 = exchange(r3, r7, 32, halves)
	r0, r2 = exchange(r0, r2, 16, quarters)
	r1, r3 = exchange(r1, r3, 16, quarters)
	r4, r6 = exchange(r4, r6, 16, quarters)
	r5, r7 = exchange(r5, r7, 16, quarters)
	r0, r1 = exchange(r0, r1, 8, eighths)
	r2, r3 = exchange(r2, r3, 8, eighths)
	r4, r5 = exchange(r4, r5, 8, eighths)
	r6, r7 = exchange(r6, r7, 8, eighths)
	for i, square := range [8]uint64{r0, r1, r2, r3, r4, r5, r6, r7} {
		binary.LittleEndian.PutUint64(dst[8*i:], transposeBits(square))
	}
}

// exchange swaps the bits of b under mask with the bits of a that lie shift places higher.
func exchange(a, b uint64, shift int, mask uint64) (uint64, uint64) {
	difference := (a>>shift ^ b) & mask
	return a ^ difference<<shift, b ^ difference
}

// transposeBits transposes an 8 × 8 square of bits, one row a byte.
func transposeBits(x uint64) uint64 {
	t := (x ^ x>>7) & 0x00aa00aa00aa00aa
	x ^= t ^ t<<7
	t = (x ^ x>>14) & 0x0000cccc0000cccc
	x ^= t ^ t<<14
	t = (x ^ x>>28) & 0x00000000f0f0f0f0
	return x ^ t ^ t<<28
}
