package cluster

import (
	"math/rand/v2"
	"slices"
	"testing"

	"winnow/sorting/spikes"
)

const rate = 30000

func TestOnlyAValleySeparates(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for name, c := range map[string]struct {
		draw  func() float64
		cut   float64
		apart bool
	}{
		"a Gaussian":   {rng.NormFloat64, 0, false},
		"a stretch":    {func() float64 { return 20*rng.Float64() + rng.NormFloat64() }, 10, false},
		"a tail":       {func() float64 { return 4*rng.ExpFloat64() + rng.NormFloat64() }, 8, false},
		"two clusters": {func() float64 { return 4.5*float64(rng.IntN(2)) + rng.NormFloat64() }, 2.25, true},
		"a rare one":   {func() float64 { return 7*float64(rng.IntN(25)/24) + rng.NormFloat64() }, 4, true},
	} {
		wrong := 0
		for range 40 {
			low, high := side{weight: 1}, side{weight: 1}
			for range 600 {
				if x := c.draw(); x < c.cut {
					low.places = append(low.places, float32(x))
				} else {
					high.places = append(high.places, float32(x))
				}
			}
			if findValley(low, high).separates() != c.apart {
				wrong++
			}
		}
		if wrong > 2 {
			t.Errorf("%s was misjudged %d times of 40", name, wrong)
		}
	}
}

// train fires at about that rate for 200 s, with a refractory period of 2 ms.
func train(rng *rand.Rand, hz float64) (list []*Spike) {
	for time := 0.0; time < 200; time += 0.002 + rng.ExpFloat64()/hz {
		list = append(list, &Spike{Time: int64(time * rate)})
	}
	return list
}

func delayed(list []*Spike, samples int64) (later []*Spike) {
	for _, spike := range list {
		later = append(later, &Spike{Time: spike.Time + samples, Unit: -1})
	}
	return later
}

func TestSpikeTimesTellOneNeuronFromTwo(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var halves [2][]*Spike
	for _, spike := range train(rng, 30) {
		half := rng.IntN(2)
		halves[half] = append(halves[half], spike)
	}
	if evidence := logLikelihoodRatio(refractoriness(halves[0], halves[1], rate)); evidence < 20 {
		t.Errorf("halves of one train have the evidence %g", evidence)
	}
	other := train(rng, 15)
	if evidence := logLikelihoodRatio(refractoriness(halves[0], other, rate)); evidence > -20 {
		t.Errorf("two trains have the evidence %g", evidence)
	}
	if areTwoTrains(halves[0], halves[1], rate) || !areTwoTrains(halves[0], other, rate) {
		t.Error("refractory violations do not tell one train from two")
	}
	if !followsClosely(other, delayed(other, 150), rate) || followsClosely(other, halves[0], rate) {
		t.Error("second spikes of bursts are not told from another neuron's")
	}
}

func TestASatelliteFollowsAStrongerUnitExactly(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	strong := train(rng, 60)
	var firings []Firing
	for _, spike := range strong {
		firings = append(firings, Firing{Time: spike.Time, Gain: 500})
	}
	// A synapse that is reliable, but not precise.
	driven := delayed(strong, 30)
	for _, spike := range driven {
		spike.Time += rng.Int64N(60)
	}
	slices.SortFunc(driven, func(a, b *Spike) int { return int(a.Time - b.Time) })
	c, raster := &Clusterer{space: &spikes.Space{SampleRate: rate}}, NewRaster(firings, 1)
	for name, list := range map[string][]*Spike{"satellite": delayed(strong, 9), "itself": strong, "driven": driven, "independent": delayed(train(rng, 5), 0)} {
		if got := c.isSatellite(&unit{spikes: list}, raster); got != (name == "satellite") {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
