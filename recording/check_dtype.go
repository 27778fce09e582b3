package recording

import (
	"math"
	"math/bits"
	"slices"
)

// A stored type shows in the bits alone, whatever the channel count: the low word of a wide
// number is noise or zero, the high word of a small one is its sign, and floats have sane exponents.

// leastWords is the size of the smallest excerpt that gets a verdict.
const leastWords = 4096

// words gives the start of each piece, 16 bits at a time.
func (e *excerpt) words() (words []uint16) {
	for _, piece := range e.pieces {
		words = append(words, view[uint16](piece[:min(len(piece), 16<<10)])...)
	}
	return words
}

// share is the fraction of every step-th value that matches.
func share[T any](values []T, step int, matches func(T) bool) float64 {
	matched, all := 0, 0
	for i := 0; i < len(values); i += step {
		if all++; matches(values[i]) {
			matched++
		}
	}
	return float64(matched) / float64(all)
}

// around is the smaller of the fractions of words just under and just over a value.
func around(words []uint16, value uint16) float64 {
	const reach = 2048
	return min(share(words, 1, func(w uint16) bool { return w-value < reach }), share(words, 1, func(w uint16) bool { return value-w-1 < reach }))
}

// scattered says that every step-th word falls all over the range, as no signal does.
func scattered(words []uint16, step int) bool {
	var bins [16]int
	for i := 0; i < len(words); i += step {
		bins[words[i]>>12]++
	}
	return share(bins[:], 1, func(count int) bool { return count > len(words)/step/100 }) >= 0.75
}

// lowWords says that every step-th word could be the end of a mantissa: scattered, or rounded off.
func lowWords(words []uint16, step int) bool {
	return scattered(words, step) || share(words, step, func(w uint16) bool { return w%32 == 0 }) > 0.9
}

// saneFloats is the fraction of the numbers other than 0 and plain NaN that a signal in volts, µV or counts could take.
func saneFloats[T float32 | float64](values []T) float64 {
	blank := func(v T) bool { return v == 0 || math.Float64bits(float64(v))<<1 == 0x7ff8<<49 }
	sane := share(values, 1, func(v T) bool { return math.Abs(float64(v)) > 1e-12 && math.Abs(float64(v)) < 1e10 })
	if blanks := share(values, 1, blank); blanks < 1 {
		return sane / (1 - blanks)
	}
	return 1
}

// alike says that the even and odd words cover one narrow range, as the channels of 16-bit data do.
func alike(words []uint16) bool {
	var quartiles [2][2]int
	for side := range quartiles {
		var half []int16
		for i := side; i < len(words); i += 2 {
			half = append(half, int16(words[i]))
		}
		slices.Sort(half)
		quartiles[side] = [2]int{int(half[len(half)/4]), int(half[3*len(half)/4])}
	}
	even, odd := quartiles[0], quartiles[1]
	return odd[1]-odd[0] > 2 && even[1]-even[0] < 8192 && max(even[0], odd[0]) <= min(even[1], odd[1])
}

// likelyType is the given type, unless the data clearly have another. Of fewer than four columns,
// every other one may just be dead.
func (e *excerpt) likelyType(given *dtype, columns int) *dtype {
	words := e.words()
	if len(words) < leastWords {
		return given
	}
	data := bytesOf(words)
	sane32, sane64 := saneFloats(view[float32](data)), saneFloats(view[float64](data))
	// The high half of a whole float64 reads as a float32 of at least 1.875.
	wholeFloat64 := share(view[uint64](data), 1, func(v uint64) bool { return v == 0 || uint32(v) == 0 && v<<1 >= 0x3ff<<53 }) > 0.99
	smallInt32 := share(view[int32](data), 1, func(v int32) bool { return v == int32(int16(v)) }) > 0.99
	negative := share(view[int32](data), 1, func(v int32) bool { return v < 0 })
	bothSigns := negative > 0.05 && negative < 0.95
	sixteen := int16Type
	if around(words, 0x8000) > 0.1 && around(words, 0) < 0.01 {
		sixteen = uint16Type
	}
	switch {
	case given == float64Type && sane64 > 0.5 && (sane32 < 0.9 || wholeFloat64):
		return given
	case sane64 > 0.98 && lowWords(words, 4) && (sane32 < 0.9 || wholeFloat64):
		return float64Type
	case sane32 > 0.98 && (lowWords(words, 2) || bothSigns):
		return float32Type
	case given == float32Type && sane32 > 0.5 && !alike(words):
		return given
	case smallInt32 && (bothSigns || given.bytes > 2 || columns >= 4) || scattered(words, 2) && around(words[1:], 0) > 0.1 && !scattered(words[1:], 2) && given.bytes != 1:
		if given.bytes >= 4 && given.code[0] != 'f' {
			return given
		}
		return int32Type
	case given.code[0] == 'f' || given.bytes >= 4 && (alike(words) || sixteen == uint16Type):
		return sixteen
	case given.bytes == 1 && around(words, 0) > 0.1 && share(words, 1, func(w uint16) bool { return w+256 < 512 }) > 0.9:
		return sixteen
	case given == int16Type:
		return sixteen
	case given == uint16Type && around(words, 0) > 0.1 && around(words, 0x8000) < 0.01:
		return int16Type
	}
	return given
}

// looksSwapped says that 16-bit words are wild as they stand, and small with their bytes exchanged.
func (e *excerpt) looksSwapped() bool {
	words := e.words()
	isSmall := func(w uint16) bool { return w+2048 < 4096 }
	if len(words) < leastWords || share(words, 1, func(w uint16) bool { return w+256 < 512 }) > 0.5 {
		return false
	}
	for i, word := range words {
		words[i] = bits.ReverseBytes16(word)
	}
	return around(words, 0) > 0.2 && share(words, 1, isSmall) > 0.95
}
