package simulate

import (
	"math"
	"math/rand/v2"
	"slices"
)

const (
	refractorySeconds = 0.002
	recoverySeconds   = 0.02 // a cell recovers from a spike by e in this time
	burstContinues    = 0.55 // chance that a bursting cell fires again within milliseconds
	quietEdgeSeconds  = 0.005
)

// event is one spike.
type event struct {
	time    int64   // nearest sample
	cell    int32   // index of its train
	late    float32 // exact time minus time, in samples
	scale   float32 // of the amplitude
	stretch float32 // of the time course
}

// train is the firing of one cell: a renewal process with a dead time, and bursts in which spikes shrink and widen.
type train struct {
	*Neuron
	random  *rand.Rand
	seconds float64 // of the next spike
	fatigue float64 // at the next spike; 0 when rested
}

func (c Config) newTrains(cells []*cell) []train {
	trains := make([]train, len(cells))
	for i, n := range cells {
		random := c.random(streamTrains + i)
		trains[i] = train{Neuron: &n.Neuron, random: random, seconds: quietEdgeSeconds + random.Float64()/n.RateHz}
	}
	return trains
}

func (t *train) advance() {
	const burstSeconds = 0.0055
	mean := 1 / t.RateHz
	if t.Bursting {
		mean = (mean - burstContinues*burstSeconds) / (1 - burstContinues)
	}
	free := max(mean-refractorySeconds, refractorySeconds)
	interval := refractorySeconds + free*(0.92*t.random.ExpFloat64()+0.08*t.random.ExpFloat64())
	if t.Bursting {
		if t.random.Float64() < burstContinues {
			interval = burstSeconds * uniform(t.random, 0.6, 1.4)
		}
		t.fatigue = (t.fatigue + 1) * math.Exp(-interval/recoverySeconds)
	}
	t.seconds += interval
}

// fire advances the trains to sample end and returns their spikes by time.
func (c Config) fire(trains []train, end int64) []event {
	const indexBits = 28
	last := min((float64(end)-0.5)/c.SampleRate, c.Seconds-quietEdgeSeconds)
	var events []event
	var order []int64
	for i := range trains {
		for t := &trains[i]; t.seconds < last; t.advance() {
			exact := t.seconds * c.SampleRate
			time := min(int64(exact+0.5), end-1)
			order = append(order, time<<indexBits|int64(len(events)))
			events = append(events, event{
				time: time, cell: int32(i), late: float32(exact - float64(time)),
				scale:   float32((1 + 0.045*t.random.NormFloat64()) / (1 + 0.24*t.fatigue)),
				stretch: float32(1 + 0.07*t.fatigue),
			})
		}
	}
	slices.Sort(order)
	sorted := make([]event, len(events))
	for i, key := range order {
		sorted[i] = events[key&(1<<indexBits-1)]
	}
	return sorted
}
