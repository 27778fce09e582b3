package metrics

import (
	"math"
	"slices"
	"strings"
	"testing"

	"winnow/sorting/simulate"
	"winnow/sorting/spikes"
)

func wantVerdict(t *testing.T, u Unit, class Class, reason string) {
	t.Helper()
	if u.Verdict.Class != class || !strings.Contains(u.Verdict.Reason, reason) {
		t.Errorf("unit %d is %s (%s), want %s (%s)", u.ID, u.Verdict.Class, u.Verdict.Reason, class, reason)
	}
}

func TestOnlyWholeSingleNeuronsAreGood(t *testing.T) {
	config := simulate.SetConfig{
		Seed: 2, Channels: simulate.TwoColumns(48), Units: 30, Seconds: 120, Bursting: 0.3,
		Drift: simulate.Drift{SlowUM: 15}, Merged: 3, Split: 3, Contaminated: 3,
	}
	truth := simulate.NewSorting(config)
	for _, u := range measureAll(t, NewSorting(simulate.Set(config), nil)) {
		foreign, missed := u.Values[FalseSpikes], u.Values[MissedSpikes]
		switch {
		case slices.Contains(truth.Merged, u.ID) || slices.Contains(truth.Contaminated, u.ID):
			wantVerdict(t, u, MUA, "")
			if foreign < 0.15 || foreign > 0.6 {
				t.Errorf("unit %d is a quarter to a half false, not %v", u.ID, foreign)
			}
		case slices.ContainsFunc(truth.Split, func(pair [2]int32) bool { return pair[0] == u.ID || pair[1] == u.ID }):
			wantVerdict(t, u, MUA, "looks like the same neuron")
			if math.Abs(missed-0.5) > 0.1 {
				t.Errorf("unit %d misses half its neuron, not %v", u.ID, missed)
			}
		default:
			wantVerdict(t, u, Good, "")
			if foreign > 0.05 || missed > 0.05 {
				t.Errorf("unit %d is whole, not %v false and %v missed", u.ID, foreign, missed)
			}
		}
	}
}

func TestFaintUnitsAreNotGood(t *testing.T) {
	set := simulate.Set(simulate.SetConfig{Seed: 1, Channels: simulate.TwoColumns(16), Units: 4, PeakUV: simulate.Range{Low: 16, High: 20}})
	for _, u := range measureAll(t, NewSorting(set, nil)) {
		wantVerdict(t, u, MUA, "")
	}
}

func TestFewSpikesAreTheirOwnVerdict(t *testing.T) {
	s := NewSorting(clean(), nil)
	u := measureOne(t, s.With(map[int32][]int32{0: Sample(s.Spikes(0), 29)}), 0)
	wantVerdict(t, u, TooFew, "only 29")

	timesOnly := &spikes.Set{Space: &spikes.Space{SampleRate: s.Set.Space.SampleRate}, Spans: s.Set.Spans, Spikes: s.Set.Spikes}
	sparse, _ := some(s.Spikes(0), 60/float64(len(s.Spikes(0))))
	wantVerdict(t, measureOne(t, FromUnits(timesOnly, map[int32][]int32{0: sparse}), 0), TooFew, "too sparse")
}

func TestArtifactsAreNoise(t *testing.T) {
	space := &spikes.Space{SampleRate: 30000, Before: 30, Length: 90}
	for i := range 16 {
		space.Sites = append(space.Sites, spikes.Site{Y: float32(20 * i)})
	}
	bump := func(ms, width float64) float64 { return math.Exp(-square(ms/width) / 2) }
	spike := func(ms float64) float64 { return 0.3*bump(ms-0.5, 0.2) - bump(ms, 0.1) }
	local := func(um float64) float64 { return math.Exp(-um / 30) }
	for reason, c := range map[string]struct{ course, reach func(float64) float64 }{
		"":                  {spike, local},
		"one channel alone": {spike, func(um float64) float64 { return math.Exp(-um / 5) }},
		"120 µm away":       {spike, func(um float64) float64 { return 1 - um/1000 }},
		"glitch":            {func(ms float64) float64 { return -bump(ms, 0.035) }, local},
		"too slow":          {func(ms float64) float64 { return -bump(ms-0.4, 0.6) }, local},
		"rings":             {func(ms float64) float64 { return -math.Cos(14*ms) * bump(ms-0.3, 0.8) }, local},
	} {
		template := &Template{Sites: len(space.Sites), Length: space.Length}
		for _, site := range space.Sites {
			for i := range space.Length {
				template.Mean = append(template.Mean, float32(100*c.course(float64(i-space.Before)/30)*c.reach(float64(site.Y))))
			}
		}
		v := Undefined()
		s := signs{asymmetry: shape(&v, template.row(0), space.Before, space.SampleRate), footprint: newFootprint(space, template)}
		if odd := s.oddity(&v); odd.size >= 1 != (reason != "") || !strings.Contains(odd.text, reason) {
			t.Errorf("got %+v, want %q", odd, reason)
		}
	}
}

func TestMainsHumIsNoise(t *testing.T) {
	set := &spikes.Set{Space: &spikes.Space{SampleRate: 30000}, Spans: []spikes.Span{{End: 600_000}}}
	for i := range int64(1000) {
		set.Spikes = append(set.Spikes, spikes.Spike{Time: 600*i + i%2})
	}
	wantVerdict(t, measureOne(t, NewSorting(set, nil), 0), Noise, "clock")
}

func TestEchoesAreNotTakenForAnotherNeuron(t *testing.T) {
	set := &spikes.Set{Space: &spikes.Space{SampleRate: 30000}, Spans: []spikes.Span{{End: 3_000_000}}}
	var times []int64
	var amplitudes []float64
	for i := range int64(1000) {
		times, amplitudes = append(times, 3000*i), append(amplitudes, -100)
		if i%50 == 0 {
			times, amplitudes = append(times, 3000*i+25), append(amplitudes, -40)
		}
	}
	if v := findViolations(NewTrain(set, times), func(i int) float64 { return -amplitudes[i] }); v.Observed != 0 || math.Abs(v.echoes-0.02) > 0.01 {
		t.Errorf("got %+v, want 2%% echoes and no other violations", v)
	}
}

func TestViolationsDecideWhereFeaturesCannot(t *testing.T) {
	for _, share := range []float64{0.02, 0.1, 0.3, 0.9} {
		rate := min(2*share-1.5*share*share, 1)
		if share > 0.5 {
			rate = 0.25 + 0.75*share
		}
		if got, _ := (contaminationPrior{crowded: 1}).given(Gap{2000 * rate, 2000}, 0.2); math.Abs(got-share) > 0.1*share {
			t.Errorf("estimated %v, want %v", got, share)
		}
	}
}

func TestPresets(t *testing.T) {
	passing := Unit{Spikes: 5000}
	for metric, value := range map[Metric]float64{
		FiringRate: 5, PresenceRatio: 1, SlidingRPViolation: 0.05, AmplitudeMedian: -80, SNR: 9, NumNegativePeaks: 1, PeakToTroughDuration: 0.5e-3, ExpDecay: 0.03,
	} {
		passing.Values[metric] = value
	}
	const allen, ibl, bombcell = 0, 1, 2
	for _, c := range []struct {
		preset int
		metric Metric
		value  float64
		want   Class
	}{
		{allen, ISIViolationsRatio, 0.49, Good}, {allen, ISIViolationsRatio, 0.5, MUA}, {allen, PresenceRatio, 0.95, MUA}, {allen, AmplitudeCutoff, 0.1, MUA},
		{ibl, AmplitudeMedian, -51, Good}, {ibl, AmplitudeMedian, -50, MUA}, {ibl, IBLNoiseCutoff, 5, MUA}, {ibl, SlidingRPViolation, math.NaN(), MUA},
		{bombcell, DriftPTP, math.NaN(), Good}, {bombcell, ExpDecay, math.NaN(), Noise}, {bombcell, NumNegativePeaks, 2, Noise},
		{bombcell, SNR, 4.9, MUA}, {bombcell, MainPeakToTroughRatio, 0.9, MUA},
	} {
		u := passing
		u.Values[c.metric] = c.value
		if got := Presets[c.preset].Judge(u); got.Class != c.want {
			t.Errorf("%s with %s %v: got %+v, want %s", Presets[c.preset].Name, Table[c.metric].Name, c.value, got, c.want)
		}
	}
	sparse := passing
	sparse.Spikes, sparse.Values[FiringRate], sparse.Values[SlidingRPViolation] = 200, 0.1, math.NaN()
	for _, preset := range Presets {
		if got := preset.Judge(sparse); got.Class != TooFew {
			t.Errorf("%s: got %+v for a flawless sparse unit", preset.Name, got)
		}
	}
}
