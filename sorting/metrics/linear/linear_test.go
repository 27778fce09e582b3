package linear

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

func TestPropertyWhitenedRowsHaveUnitScatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dims := rapid.IntRange(1, 40).Draw(t, "dims")
		n, random := 2*dims+rapid.IntRange(5, 150).Draw(t, "spare rows"), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		rows, exact := make([]float32, n*dims), mat.NewDense(n, dims, nil)
		for i := range rows {
			rows[i] = float32(random.NormFloat64() + 1)
			exact.Set(i/dims, i%dims, float64(rows[i]))
		}
		var want mat.Dense
		want.Mul(exact.T(), exact)

		var scratch Scratch
		defer scratch.Release()
		scatter := Scatter(&scratch, rows, dims)
		white := Scatter(&scratch, Project(&scratch, rows, Whitener(&scratch, scatter, dims, 0)), dims)
		for i := range scatter {
			if i%(dims+1) == 0 {
				white[i]--
			}
			if math.Abs(float64(scatter[i])-want.At(i/dims, i%dims)) > 1e-2 || math.Abs(float64(white[i])) > 1e-3 {
				t.Fatalf("entry %d: scatter %v, want %v; whitened, it is %v from the identity", i, scatter[i], want.At(i/dims, i%dims), white[i])
			}
		}
	})
}

func TestSingularCovarianceHasNoWhitener(t *testing.T) {
	if Whitener(nil, []float32{1, 2, 2, 4}, 2, 0) != nil {
		t.Error("got a whitener")
	}
}

func TestPrincipalSkipsWhatIsExcluded(t *testing.T) {
	directions, variances := Principal([]float32{9, 0, 0, 0, 1, 0, 0, 0, 4}, 3, 1, [][]float32{{1, 0, 0}})
	if math.Abs(variances[0]-4) > 1e-4 || math.Abs(float64(directions[0][2])) < 0.999 {
		t.Errorf("got %v with variance %v", directions, variances)
	}
}
