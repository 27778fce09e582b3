// Package spikes holds the data that sorting produces and curation works on.
//
// A spike is described by its projection on a few temporal components at each site of a
// window of consecutive sites, after filtering and whitening and with overlapping spikes
// subtracted. Noise has about unit variance in every such feature.
package spikes

import "math"

// Temporal components per site.
const (
	// Components describe templates and sampled waveforms, nearly without loss.
	Components = 16
	// FeatureComponents, the leading ones, are kept for every spike.
	FeatureComponents = 6
)

// Site is a channel that takes part in sorting.
type Site struct {
	Channel int     // index in recording.Info.Channels; the first of them where dense sites are pooled
	X, Y    float32 // µm
	Group   int     // shank or tetrode, counted from 0; a spike never spans groups
	NoiseUV float32 // MAD/0.67449 of the band-passed, referenced signal
}

// DistanceUM is infinite between groups.
func (s Site) DistanceUM(other Site) float64 {
	if s.Group != other.Group {
		return math.Inf(1)
	}
	dx, dy := float64(s.X-other.X), float64(s.Y-other.Y)
	return math.Sqrt(dx*dx + dy*dy)
}

// Excluded is a channel left out of sorting.
type Excluded struct {
	Channel int
	Reason  string // "dead", "noisy", "disabled" or "excluded"
}

// Space says what features mean. Sites are ordered by group, then Y, then X, so a
// neighbourhood is a range of them. A window may reach into another group; features there are 0.
type Space struct {
	SampleRate float64
	Samples    int64 // length of the whole recording
	HasGain    bool  // false: "µV" values are ADC counts
	Sites      []Site
	Excluded   []Excluded
	Window     int // sites in a spike's features, at most len(Sites)
	WideWindow int // sites in a template or a sampled waveform, Window..len(Sites)
	Before     int // samples of a waveform ahead of the spike time
	Length     int // samples in a waveform

	// Shapes is Components × Length: each component's time course in the band-passed signal.
	Shapes []float32
	// Unwhiten is len(Sites) × len(Sites): µV at site i = Σj Unwhiten[i][j] × whitened value at j.
	Unwhiten []float32
	// Drift is nil where none was estimated.
	Drift *Drift
}

// Microvolts turns features (sites × components, from site first on) into the band-passed
// waveform on the same sites (sites × Length).
func (s *Space) Microvolts(features []float32, first, components int) []float32 {
	sites := len(features) / components
	waveform := make([]float32, sites*s.Length)
	for i := range sites {
		var mixed [Components]float32
		for j, weight := range s.Unwhiten[(first+i)*len(s.Sites)+first:][:sites] {
			for p, value := range features[j*components:][:components] {
				mixed[p] += weight * value
			}
		}
		row := waveform[i*s.Length:][:s.Length]
		for p, value := range mixed[:components] {
			for t, shape := range s.Shapes[p*s.Length:][:s.Length] {
				row[t] += value * shape
			}
		}
	}
	return waveform
}

// GroupRange gives the sites [first, end) of the group that site belongs to.
func (s *Space) GroupRange(site int) (first, end int) {
	group := s.Sites[site].Group
	for first = site; first > 0 && s.Sites[first-1].Group == group; {
		first--
	}
	for end = site + 1; end < len(s.Sites) && s.Sites[end].Group == group; {
		end++
	}
	return first, end
}

// WindowAround gives the first site of the window of that width which best surrounds site.
func (s *Space) WindowAround(site, width int) int {
	first, end := s.GroupRange(site)
	rowFirst, rowEnd := site, site+1
	for rowFirst > first && s.Sites[rowFirst-1].Y == s.Sites[site].Y {
		rowFirst--
	}
	for rowEnd < end && s.Sites[rowEnd].Y == s.Sites[site].Y {
		rowEnd++
	}
	start := (rowFirst + rowEnd - width) / 2
	start = max(min(start, site), site+1-width)
	start = max(min(start, end-width), first)
	return min(start, len(s.Sites)-width)
}
