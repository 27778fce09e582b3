package spikes

// Spike is 32 bytes without padding, so a slice of them can be mapped from a file.
type Spike struct {
	Time      int64   // sample at which it is strongest, counted from the start of the recording
	Unit      int32   // the sorter's unit; curation keeps its own assignment
	Amplitude float32 // µV at the extremum of the unit's main site; negative for a trough
	X, Y      float32 // µm, where it was seen: drift is not subtracted
	Step      float32 // value of one count of its features
	FirstSite uint16  // start of its feature window; the same for all spikes of a sorter's unit
	Site      uint16  // its unit's main site
}

// Waveform heads the wide features of a sampled spike. It is 16 bytes without padding.
type Waveform struct {
	Spike     int64 // index in Set.Spikes
	Step      float32
	FirstSite int32
}

// Span is the samples [First, End).
type Span struct{ First, End int64 }

// Set is a sorting, or a consecutive part of one. It is never changed once made.
type Set struct {
	Space *Space
	Spans []Span // the stretches that were sorted, in order

	Spikes   []Spike // by time
	Features []int8  // len(Spikes) × Window × FeatureComponents; empty if unavailable

	// Waveforms holds some 100 to 200 spikes of each unit, spread over time, by spike index.
	Waveforms    []Waveform
	WideFeatures []int8 // len(Waveforms) × WideWindow × Components
}

// Seconds is the sorted duration.
func (s *Set) Seconds() float64 {
	var samples int64
	for _, span := range s.Spans {
		samples += span.End - span.First
	}
	return float64(samples) / s.Space.SampleRate
}

// Append adds the part that follows s in time; the part's Waveform.Spike count from its own start.
func (s *Set) Append(part *Set) {
	for _, waveform := range part.Waveforms {
		waveform.Spike += int64(len(s.Spikes))
		s.Waveforms = append(s.Waveforms, waveform)
	}
	for _, span := range part.Spans {
		if n := len(s.Spans); n > 0 && s.Spans[n-1].End == span.First {
			s.Spans[n-1].End = span.End
		} else {
			s.Spans = append(s.Spans, span)
		}
	}
	s.Spikes = append(s.Spikes, part.Spikes...)
	s.Features = append(s.Features, part.Features...)
	s.WideFeatures = append(s.WideFeatures, part.WideFeatures...)
}

// Select copies the spikes that keep accepts, which it is asked in order.
func (s *Set) Select(keep func(*Spike) bool) *Set {
	size, wide := s.Space.Window*FeatureComponents, s.Space.WideWindow*Components
	kept, next := &Set{Space: s.Space, Spans: s.Spans}, 0
	for i := range s.Spikes {
		sampled := next < len(s.Waveforms) && s.Waveforms[next].Spike == int64(i)
		if keep(&s.Spikes[i]) {
			if sampled {
				waveform := s.Waveforms[next]
				waveform.Spike = int64(len(kept.Spikes))
				kept.Waveforms, kept.WideFeatures = append(kept.Waveforms, waveform), append(kept.WideFeatures, s.WideFeatures[next*wide:][:wide]...)
			}
			kept.Spikes, kept.Features = append(kept.Spikes, s.Spikes[i]), append(kept.Features, s.Features[i*size:][:size]...)
		}
		if sampled {
			next++
		}
	}
	return kept
}

// FeaturesOn writes spike i's features on the sites from first on into dst
// (sites × FeatureComponents), with 0 outside its own window.
func (s *Set) FeaturesOn(dst []float32, i, first int) {
	size := s.Space.Window * FeatureComponents
	spike := &s.Spikes[i]
	expand(dst, s.Features[i*size:][:size], spike.Step, (int(spike.FirstSite)-first)*FeatureComponents)
}

// WideFeaturesOn is FeaturesOn for sampled waveform i; dst is sites × Components.
func (s *Set) WideFeaturesOn(dst []float32, i, first int) {
	size := s.Space.WideWindow * Components
	waveform := &s.Waveforms[i]
	expand(dst, s.WideFeatures[i*size:][:size], waveform.Step, (int(waveform.FirstSite)-first)*Components)
}

// expand sets dst[offset+i] = counts[i] × step and clears the rest.
func expand(dst []float32, counts []int8, step float32, offset int) {
	clear(dst)
	for i := max(offset, 0); i < min(offset+len(counts), len(dst)); i++ {
		dst[i] = float32(counts[i-offset]) * step
	}
}
