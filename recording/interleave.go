package recording

import "encoding/binary"

// interleave makes frames in dst of columns that lie one after another in src, stride bytes apart.
// width is the size of a value.
func interleave(dst, src []byte, columns, width, stride int) {
	const stepFrames = 64 // their frames stay in cache while every column adds to them
	frameBytes := columns * width
	for frames := len(dst) / frameBytes; frames > 0; {
		count := min(frames, stepFrames)
		done := 0
		if width == 2 && count%4 == 0 {
			for ; done+4 <= columns; done += 4 {
				interleaveFour(dst[2*done:], src[done*stride:], count, frameBytes, stride)
			}
		}
		for column := done; column < columns; column++ {
			copyRows(dst[column*width:], src[column*stride:][:count*width], width, frameBytes)
		}
		dst, src, frames = dst[count*frameBytes:], src[count*width:], frames-count
	}
}

// interleaveFour transposes squares of four by four 16-bit values inside 64-bit words.
func interleaveFour(dst, src []byte, frames, frameBytes, stride int) {
	const even, low = 0x0000ffff0000ffff, 0x00000000ffffffff
	first := view[uint64](src[:2*frames])
	second, third, fourth := view[uint64](src[stride:])[:len(first)], view[uint64](src[2*stride:])[:len(first)], view[uint64](src[3*stride:])[:len(first)]
	at := 0
	for i, a := range first {
		b, c, d := second[i], third[i], fourth[i]
		a, b = a&even|b&even<<16, a>>16&even|b&^even
		c, d = c&even|d&even<<16, c>>16&even|d&^even
		binary.LittleEndian.PutUint64(dst[at:at+8], a&low|c<<32)
		at += frameBytes
		binary.LittleEndian.PutUint64(dst[at:at+8], b&low|d<<32)
		at += frameBytes
		binary.LittleEndian.PutUint64(dst[at:at+8], a>>32|c&^low)
		at += frameBytes
		binary.LittleEndian.PutUint64(dst[at:at+8], b>>32|d&^low)
		at += frameBytes
	}
}

// copyRows spreads the rows of src, rowBytes each, over dst, stride bytes apart.
func copyRows(dst, src []byte, rowBytes, stride int) {
	switch rowBytes {
	case 2:
		for i, value := range view[uint16](src) {
			binary.LittleEndian.PutUint16(dst[i*stride:], value)
		}
	case 4:
		for i, value := range view[uint32](src) {
			binary.LittleEndian.PutUint32(dst[i*stride:], value)
		}
	default:
		for i := range len(src) / rowBytes {
			copy(dst[i*stride:], src[i*rowBytes:][:rowBytes])
		}
	}
}
