package simd

// FIRMode is a set of changes to what FIR stores.
type FIRMode int

// The modes, in the order in which they apply.
const (
	Add    FIRMode = 1 << iota // what dst held
	Square                     // the result
)

// FIR sets dst[t] to Σj taps[j] × src[t+j]. len(taps) is a multiple of 16.
func FIR(dst, src, taps []float32, mode FIRMode) {
	src = src[:len(dst)+len(taps)-1]
	if n := len(dst) / 128; useAVX512 && n > 0 {
		wideFIR128(&dst[0], &src[0], &taps[0], n, len(taps)/16, int(mode))
		dst, src = dst[n*128:], src[n*128:]
	}
	n := blocks(len(dst), 64)
	if n > 0 {
		fir64(&dst[0], &src[0], &taps[0], n, len(taps)/8, int(mode))
	}
	for t := n * 64; t < len(dst); t++ {
		sum := Dot(taps, src[t:])
		if mode&Add != 0 {
			sum += dst[t]
		}
		if dst[t] = sum; mode&Square != 0 {
			dst[t] *= sum
		}
	}
}

// AddCauchy adds w × row to sums and w to weights, where w = 1 / (1 + ((row − centre) / width)²).
func AddCauchy(sums, weights, row, centre []float32, width float32) {
	weights, row, centre = weights[:len(sums)], row[:len(sums)], centre[:len(sums)]
	n := blocks(len(sums), 8)
	if n > 0 {
		cauchy8(&sums[0], &weights[0], &row[0], &centre[0], n, width*width)
	}
	for t := n * 8; t < len(sums); t++ {
		off := row[t] - centre[t]
		weight := width * width / (width*width + off*off)
		sums[t] += weight * row[t]
		weights[t] += weight
	}
}

// PeakMask sets bit i, for i below 64, where row[i+1] exceeds level and row[i] and is at least row[i+2].
func PeakMask(row []float32, level float32) uint64 {
	row = row[:66]
	if useAVX2 {
		return peakMask64(&row[1], level)
	}
	var mask uint64
	for i := range 64 {
		if x := row[i+1]; x > level && x > row[i] && x >= row[i+2] {
			mask |= 1 << i
		}
	}
	return mask
}

// Transpose copies up to 8 consecutive columns of n frames, each of that many columns, to rows.
func Transpose(rows [][]float32, frames []int16, columns, n int) {
	done := 0
	if len(rows) == 8 && blocks(n, 8) > 0 {
		done = n &^ 7
		_ = frames[(done-1)*columns+7]
		var starts [8]*float32
		for i, row := range rows {
			starts[i] = &row[:done][0]
		}
		transpose8(&starts, &frames[0], 2*columns, done/8)
	}
	for i, row := range rows {
		for t := done; t < n; t++ {
			row[t] = float32(frames[t*columns+i])
		}
	}
}
