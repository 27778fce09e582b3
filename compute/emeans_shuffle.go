package compute

import "math/bits"

// Shuffle is a keyed permutation of 0..n−1: four Feistel rounds over the next power of two,
// repeated until the value is in range. emeans.glsl computes the same one.
type Shuffle struct {
	n                 uint32
	lowBits           int
	lowMask, highMask uint32
	keys              [4]uint32
}

// NewShuffle makes an epoch's permutation of n ≥ 1 items.
func NewShuffle(n int, seed uint32, epoch int) Shuffle {
	width := bits.Len32(uint32(n - 1))
	s := Shuffle{n: uint32(n), lowBits: width / 2, lowMask: 1<<(width/2) - 1, highMask: 1<<(width-width/2) - 1}
	for round := range s.keys {
		s.keys[round] = keyedHash(uint32(4*epoch+round), seed)
	}
	return s
}

// Fill sets dst[i], for at most 64 of them, to the item at position first + i.
func (s *Shuffle) Fill(dst []int32, first int) {
	// Walking all that are out of range together spares a mispredicted branch for each.
	var walking [64]uint8
	for i := range dst {
		dst[i], walking[i] = int32(first+i), uint8(i)
	}
	for left := len(dst); left > 0; {
		list := walking[:left]
		left = 0
		for _, i := range list {
			low, high := uint32(dst[i])&s.lowMask, uint32(dst[i])>>(s.lowBits&31)
			high ^= keyedHash(low, s.keys[0]) >> 16 & s.highMask
			low ^= keyedHash(high, s.keys[1]) >> 16 & s.lowMask
			high ^= keyedHash(low, s.keys[2]) >> 16 & s.highMask
			low ^= keyedHash(high, s.keys[3]) >> 16 & s.lowMask
			value := high<<(s.lowBits&31) | low
			dst[i], walking[left&63] = int32(value), i
			left += int(oneIf(value >= s.n))
		}
	}
}

// keyedHash mixes well into its high bits.
func keyedHash(x, key uint32) uint32 {
	x = (x + key) * 0x9e3779b1
	return (x ^ x>>15) * 0x85ebca6b
}
