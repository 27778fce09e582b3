package simd

import "math"

// Gemm sets C (m × n) to A (m × k) times B (k × n). All are row-major, with rows lda, ldb and
// ldc values apart. It is fastest when m is a multiple of 4 and n of 16.
func Gemm(m, n, k int, a []float32, lda int, b []float32, ldb int, c []float32, ldc int) {
	gemm(m, n, k, a, lda, b, ldb, c, ldc, 0)
}

// GemmAdd is Gemm that adds to C.
func GemmAdd(m, n, k int, a []float32, lda int, b []float32, ldb int, c []float32, ldc int) {
	gemm(m, n, k, a, lda, b, ldb, c, ldc, 1)
}

func gemm(m, n, k int, a []float32, lda int, b []float32, ldb int, c []float32, ldc, add int) {
	if m <= 0 || n <= 0 {
		return
	}
	done := 0
	if k > 0 {
		_, _, _ = a[(m-1)*lda+k-1], b[(k-1)*ldb+n-1], c[(m-1)*ldc+n-1]
		done = blocks(n, 8) * 8
	}
	for row := 0; done > 0 && row < m; {
		left, column := &a[row*lda], 0
		if m-row < 4 {
			if useAVX512 && done >= 64 {
				wideGemm1x64(left, lda, &b[0], ldb, &c[row*ldc], ldc, k, done/64, add)
				column = done &^ 63
			}
			if done-column >= 32 {
				gemm1x32(left, lda, &b[column], ldb, &c[row*ldc+column], ldc, k, (done-column)/32, add)
				column = done &^ 31
			}
			if column < done {
				gemm1x8(left, lda, &b[column], ldb, &c[row*ldc+column], ldc, k, (done-column)/8, add)
			}
			row++
			continue
		}
		end := row + 4
		if useAVX512 && m-row >= 8 {
			end += 4
		}
		if useAVX512 && done >= 64 {
			for r := row; r < end; r += 4 {
				wideGemm4x64(&a[r*lda], lda, &b[0], ldb, &c[r*ldc], ldc, k, done/64, add)
			}
			column = done &^ 63
		}
		if tiles := (done - column) / 16; tiles > 0 && end-row == 8 {
			wideGemm8x16(left, lda, &b[column], ldb, &c[row*ldc+column], ldc, k, tiles, add)
		} else if tiles > 0 {
			gemm4x16(left, lda, &b[column], ldb, &c[row*ldc+column], ldc, k, tiles, add)
		}
		for column = done &^ 15; row < end; row += 4 {
			if column < done {
				gemm4x8(&a[row*lda], lda, &b[column], ldb, &c[row*ldc+column], ldc, k, 1, add)
			}
		}
	}
	for row := 0; done < n && row < m; row++ {
		out := c[row*ldc+done : row*ldc+n]
		if add == 0 {
			clear(out)
		}
		for i := range k {
			left := a[row*lda+i]
			for j, right := range b[i*ldb+done:][:len(out)] {
				out[j] += left * right
			}
		}
	}
}

// Dot is the inner product over len(a) values.
func Dot(a, b []float32) float32 {
	b = b[:len(a)]
	var sum float32
	n := blocks(len(a), 16)
	if n > 0 {
		sum = dot16(&a[0], &b[0], n)
	}
	for i := n * 16; i < len(a); i++ {
		sum += a[i] * b[i]
	}
	return sum
}

// AddScaled adds scale × src to dst.
func AddScaled(dst, src []float32, scale float32) {
	src = src[:len(dst)]
	n := blocks(len(dst), 8)
	if n > 0 {
		addScaled8(&dst[0], &src[0], n, scale)
	}
	for i := n * 8; i < len(dst); i++ {
		dst[i] += scale * src[i]
	}
}

// LagDots sets out[0:9] to the inner products of a template with nine lagged copies of a spike,
// and out[9] to the template's energy. lagged is sites × 9 × 8; template is sites × 16, of
// which the first 8 count.
func LagDots(out *[12]float32, lagged, template []float32, sites int) {
	lagged, template = lagged[:sites*72], template[:sites*16]
	if blocks(sites, 1) > 0 {
		lagDots(out, &lagged[0], &template[0], sites)
		return
	}
	clear(out[:])
	for site := range sites {
		w := template[site*16:][:8]
		for lag := range 9 {
			out[lag] += Dot(w, lagged[site*72+lag*8:])
		}
		out[9] += Dot(w, w)
	}
}

// Outer16 sets out to the sum of the outer products of the rows of a and b, which have 16 values each.
func Outer16(out *[256]float32, a, b []float32) {
	b = b[:len(a)]
	if rows := blocks(len(a), 16); rows > 0 {
		outer16(out, &a[0], &b[0], rows)
		return
	}
	clear(out[:])
	for i, left := range a {
		AddScaled(out[i%16*16:][:16], b[i&^15:], left)
	}
}

// Prefetch starts bringing counts into the cache.
func Prefetch(counts []int8) {
	if lines := blocks(len(counts)+63, 64); lines > 0 {
		prefetch(&counts[0], lines)
	}
}

// Widen sets dst to counts × step.
func Widen(dst []float32, counts []int8, step float32) {
	counts = counts[:len(dst)]
	n := blocks(len(dst), 8)
	if n > 0 {
		widen8(&dst[0], &counts[0], n, step)
	}
	for i := n * 8; i < len(dst); i++ {
		dst[i] = float32(counts[i]) * step
	}
}

// Quantize rounds values to counts of ±127 at most, and returns the value of one count.
func Quantize(counts []int8, values []float32) float32 {
	counts = counts[:len(values)]
	largest := float32(1e-20)
	n := blocks(len(values), 8)
	if n > 0 {
		largest = max(largest, largest8(&values[0], n))
	}
	for _, value := range values[n*8:] {
		largest = max(largest, value, -value)
	}
	scale := 127 / largest
	if n > 0 {
		narrow8(&counts[0], &values[0], n, scale)
	}
	for i := n * 8; i < len(values); i++ {
		counts[i] = int8(math.RoundToEven(float64(values[i] * scale)))
	}
	return largest / 127
}
