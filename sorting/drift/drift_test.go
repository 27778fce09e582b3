package drift

import (
	"math"
	"math/rand/v2"
	"testing"

	"winnow/sorting/spikes"
)

const rate, seconds = 1000, 200

// estimate places 80 neurons along a shank, moves them and estimates that movement.
func estimate(heightUM float32, move func(seconds, depthUM float64) float64) *spikes.Drift {
	space, rng := &spikes.Space{SampleRate: rate}, rand.New(rand.NewPCG(1, 2))
	for y := float32(0); y <= heightUM; y += 20 {
		space.Sites = append(space.Sites, spikes.Site{Y: y})
	}
	neurons := make([]Point, 80)
	for i := range neurons {
		neurons[i] = Point{X: 50 * rng.Float32(), Y: heightUM * rng.Float32(), Size: float32(10 * math.Exp(2*rng.Float64()))}
	}
	points := make([]Point, 400*seconds)
	for i := range points {
		p := neurons[rng.IntN(len(neurons))]
		p.Seconds = seconds * float32(i) / float32(len(points))
		p.Y += float32(move(float64(p.Seconds), float64(p.Y)) + 3*rng.NormFloat64())
		p.Size *= float32(1 + 0.1*rng.NormFloat64())
		points[i] = p
	}
	return Estimate(space, spikes.Span{End: seconds * rate}, [][]Point{points}, 0.5)
}

func TestWavesAndStepsAreFollowedAtEachDepth(t *testing.T) {
	move := func(seconds, depthUM float64) float64 {
		return (10*math.Sin(seconds/20) + 25*math.Floor(seconds/120)) * (0.5 + depthUM/2400)
	}
	drift := estimate(1200, move)
	for _, depth := range []float64{300, 600, 900} {
		for at := 5.0; at < seconds; at += 10 {
			got := drift.At(0, int64(at*rate), float32(depth)) - drift.At(0, 60*rate, float32(depth))
			if want := move(at, depth) - move(60, depth); math.Abs(float64(got)-want) > 2.5 {
				t.Errorf("at %g s and %g µm: moved %.1f µm, want %.1f", at, depth, got, want)
			}
		}
	}
}

func TestPaceTellsFastFromSlow(t *testing.T) {
	wave := func(periodSeconds float64) float32 {
		return Pace(estimate(400, func(seconds, _ float64) float64 { return 8 * math.Sin(2*math.Pi*seconds/periodSeconds) }))
	}
	if slow, fast := wave(200), wave(8); slow > 1 || fast < 2 {
		t.Errorf("a slow wave has the pace %g, and a fast one %g", slow, fast)
	}
}

func TestNoDriftIsClaimedWithoutEvidence(t *testing.T) {
	if estimate(1200, func(_, _ float64) float64 { return 0 }) != nil {
		t.Error("still tissue drifts")
	}
	if estimate(60, func(seconds, _ float64) float64 { return seconds / 10 }) != nil {
		t.Error("a shank of 60 µm shows drift")
	}
}
