package compute

import "winnow/compute/simd"

// Request asks for one spike's features. It is 32 bytes.
type Request struct {
	Fit   Fit   // the time, and what to put back
	First int32 // the window's first site
	Group Range // features are 0 on sites outside it
	_     int32
}

// Features projects the residual around each request, with its own fit put back, and stores the
// result as counts of ±127 at most.
type Features struct {
	Geometry   *Geometry
	Templates  Templates
	Residual   Signal
	Requests   Buffer[Request]
	Count      int
	Sites      int          // at most MaxWideWindow
	Components int          // the leading ones
	Counts     Buffer[int8] // Count × FeatureStride(Sites, Components)
	Steps      Buffer[float32]
}

// FeatureStride is the distance between two spikes' counts: whole 4-byte words.
func FeatureStride(sites, components int) int { return (sites*components + 3) &^ 3 }

func (k Features) onCPU(s *scratch) {
	features, stride := s.floats(k.Sites*Components), FeatureStride(k.Sites, k.Components)
	for i, request := range k.Requests.Host()[:k.Count] {
		project(features, k.Geometry, k.Residual, k.Templates, request.Fit, int(request.First), k.Sites)
		for site := range k.Sites {
			kept := features[site*k.Components:][:k.Components]
			if at := request.First + int32(site); at < request.Group.First || at >= request.Group.End {
				clear(kept)
			} else if k.Components < Components {
				copy(kept, features[site*Components:])
			}
		}
		k.Steps.Host()[i] = simd.Quantize(k.Counts.Host()[i*stride:], features[:k.Sites*k.Components])
	}
}
