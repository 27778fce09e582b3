package simd

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

// eachPath checks a property with and without assembly.
func eachPath(t *testing.T, property func(t *rapid.T, random func(n int) []float32)) {
	t.Helper()
	avx2, avx512 := useAVX2, useAVX512
	defer func() { useAVX2, useAVX512 = avx2, avx512 }()
	for level := range 3 {
		useAVX2, useAVX512 = avx2 && level >= 1, avx512 && level >= 2
		rapid.Check(t, func(t *rapid.T) {
			rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
			property(t, func(n int) []float32 {
				values := make([]float32, n)
				for i := range values {
					values[i] = float32(rng.NormFloat64())
				}
				return values
			})
		})
	}
}

func near(t *rapid.T, what string, got float32, want float64) {
	if math.Abs(float64(got)-want) > 1e-4*(1+math.Abs(want)) {
		t.Fatalf("%s: got %g, want %g", what, got, want)
	}
}

func strided(a []float32, b []float32, stride, n int) (sum float64) {
	for i := range n {
		sum += float64(a[i]) * float64(b[i*stride])
	}
	return sum
}

func TestGemm(t *testing.T) {
	eachPath(t, func(t *rapid.T, random func(int) []float32) {
		m, n, k := rapid.IntRange(1, 19).Draw(t, "m"), rapid.IntRange(1, 190).Draw(t, "n"), rapid.IntRange(1, 20).Draw(t, "k")
		a, b, c := random(m*(k+1)), random(k*(n+2)), random(m*(n+3))
		set, added := append([]float32(nil), c...), append([]float32(nil), c...)
		Gemm(m, n, k, a, k+1, b, n+2, set, n+3)
		GemmAdd(m, n, k, a, k+1, b, n+2, added, n+3)
		for i := range c {
			if row, column := i/(n+3), i%(n+3); column < n {
				want := strided(a[row*(k+1):], b[column:], n+2, k)
				near(t, "set", set[i], want)
				near(t, "added", added[i], want+float64(c[i]))
			} else if set[i] != c[i] || added[i] != c[i] {
				t.Fatal("wrote past a row")
			}
		}
	})
}

func TestVectors(t *testing.T) {
	eachPath(t, func(t *rapid.T, random func(int) []float32) {
		n := rapid.IntRange(1, 70).Draw(t, "n")
		a, b := random(n), random(n)
		near(t, "dot", Dot(a, b), strided(a, b, 1, n))
		sum, counts, back := append([]float32(nil), a...), make([]int8, n), make([]float32, n)
		AddScaled(sum, b, 3)
		step := Quantize(counts, a)
		Widen(back, counts, step)
		sums, weights := make([]float32, n), make([]float32, n)
		AddCauchy(sums, weights, a, b, 2)
		for i := range a {
			near(t, "sum", sum[i], float64(a[i])+3*float64(b[i]))
			if math.Abs(float64(back[i]-a[i])) > 0.501*float64(step) {
				t.Fatalf("%g came back as %g with step %g", a[i], back[i], step)
			}
			weight := 1 / (1 + math.Pow(float64(a[i]-b[i])/2, 2))
			near(t, "weight", weights[i], weight)
			near(t, "weighted", sums[i], weight*float64(a[i]))
		}
	})
}

func TestTemplateProducts(t *testing.T) {
	eachPath(t, func(t *rapid.T, random func(int) []float32) {
		sites := rapid.IntRange(0, 9).Draw(t, "sites")
		lagged, template := random(sites*72), random(sites*16)
		var got [12]float32
		LagDots(&got, lagged, template, sites)
		var want [10]float64
		for site := range sites {
			for lag := range 9 {
				want[lag] += strided(template[site*16:], lagged[site*72+lag*8:], 1, 8)
			}
			want[9] += strided(template[site*16:], template[site*16:], 1, 8)
		}
		for i := range want {
			near(t, "lag", got[i], want[i])
		}
		var outer [256]float32
		Outer16(&outer, template, lagged)
		for i, got := range outer {
			var want float64
			for site := range sites {
				want += float64(template[site*16+i/16]) * float64(lagged[site*16+i%16])
			}
			near(t, "outer", got, want)
		}
	})
}

func TestSignals(t *testing.T) {
	eachPath(t, func(t *rapid.T, random func(int) []float32) {
		n, taps := rapid.IntRange(66, 350).Draw(t, "n"), random(16*rapid.IntRange(1, 5).Draw(t, "groups"))
		src, plain, squared := random(n+len(taps)-1), make([]float32, n), make([]float32, n)
		FIR(plain, src, taps, 0)
		copy(squared, plain)
		FIR(squared, src, taps, Add|Square)
		for i := range plain {
			want := strided(taps, src[i:], 1, len(taps))
			near(t, "fir", plain[i], want)
			near(t, "squared", squared[i]/4, want*want)
		}
		mask := PeakMask(src, 1)
		for i := range 64 {
			if want := src[i+1] > max(1, src[i]) && src[i+1] >= src[i+2]; want != (mask>>i&1 == 1) {
				t.Fatalf("peak %d: want %v", i, want)
			}
		}
		const columns = 11
		frames, rows := make([]int16, n*columns), make([][]float32, rapid.IntRange(7, 8).Draw(t, "rows"))
		for i := range frames {
			frames[i] = int16(i*7 - 9000)
		}
		for i := range rows {
			rows[i] = make([]float32, n)
		}
		Transpose(rows, frames, columns, n)
		for i, row := range rows {
			for at, got := range row {
				near(t, "transposed", got, float64(frames[at*columns+i]))
			}
		}
	})
}
