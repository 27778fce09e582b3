package metrics

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Unit is everything that is measured of one unit.
type Unit struct {
	ID      int32
	Spikes  int
	Site    int     // main site, an index in Space.Sites; -1 if unknown
	DepthUM float64 // median over its spikes, or else its site's; NaN if unknown
	Values  Values
	Verdict Verdict
}

// storedUnit is a Unit in JSON, which has no NaN.
type storedUnit struct {
	ID      int32    `json:"id"`
	Spikes  int      `json:"spikes"`
	Site    int      `json:"site"`
	DepthUM nullable `json:"depth_um"`
	Values  Values   `json:"values"`
	Verdict Verdict  `json:"verdict"`
}

// MarshalJSON implements json.Marshaler.
func (u Unit) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedUnit{u.ID, u.Spikes, u.Site, nullable(u.DepthUM), u.Values, u.Verdict})
}

// UnmarshalJSON implements json.Unmarshaler.
func (u *Unit) UnmarshalJSON(data []byte) error {
	stored := storedUnit{DepthUM: nullable(math.NaN()), Values: Undefined()}
	err := json.Unmarshal(data, &stored)
	*u = Unit{stored.ID, stored.Spikes, stored.Site, float64(stored.DepthUM), stored.Values, stored.Verdict}
	return err
}

// Measure computes the metrics and verdicts of the given units, or of all if ids is nil, on all cores.
func (s *Sorting) Measure(ctx context.Context, ids []int32) ([]Unit, error) {
	if ids == nil {
		ids = s.ids
	}
	for _, id := range ids {
		if !s.Has(id) {
			return nil, fmt.Errorf("there is no unit %d", id)
		}
	}
	return Each(ctx, ids, s.measure)
}

// Each calls a function for every item, on all cores, and gives the results in order.
func Each[In, Out any](ctx context.Context, items []In, call func(In) Out) ([]Out, error) {
	results := make([]Out, len(items))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, item := range items {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			results[i] = call(item)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return results, nil
}

func (s *Sorting) measure(id int32) Unit {
	own := s.unit(id).own.get(func() ownMetrics { return s.measureOwn(id) })
	u, rivals := own.Unit, s.Rivals(id)
	if s.HasFeatures() && len(rivals) > 0 {
		s.cloud(id, rivals).measure(&u.Values)
	}
	errors := s.estimate(id, rivals)
	u.Values[FalseSpikes], u.Values[MissedSpikes] = errors.False, errors.Missed
	for i, value := range u.Values {
		if !finite(value) {
			u.Values[i] = math.NaN()
		}
	}
	u.Verdict = judge(&u, own.farShare, &errors)
	return u
}

// ownMetrics are those that no other unit affects.
type ownMetrics struct {
	Unit
	farShare float64
}

func (s *Sorting) measureOwn(id int32) ownMetrics {
	set, indices := s.Set, s.Spikes(id)
	own := ownMetrics{Unit{ID: id, Spikes: len(indices), Site: s.Site(id), DepthUM: math.NaN(), Values: Undefined()}, math.NaN()}
	v := &own.Values
	amplitudes, depths := make([]float64, len(indices)), make([]float64, len(indices))
	for i, index := range indices {
		amplitudes[i], depths[i] = float64(set.Spikes[index].Amplitude), float64(set.Spikes[index].Y)
	}
	firing(v, set, s.Times(id))
	synchrony(v, set.Spikes, indices)
	amplitude(v, amplitudes)

	if t := s.Template(id); t != nil {
		own.Site = t.Site
		main := t.row(t.Site - t.FirstSite)
		v[SNR] = math.Abs(float64(main[extremum(main)] / set.Space.Sites[t.Site].NoiseUV))
		shape(v, main, set.Space.Before, set.Space.SampleRate)
		footprint := newFootprint(set.Space, t)
		footprint.measure(v)
		own.farShare = footprint.farShare()
	}
	if m := s.Model(id); m != nil {
		v[TemplateNorm] = m.Strength()
	}
	if known(depths) {
		movement(v, depths, minuteEdges(set, s.Times(id)))
		own.DepthUM = median(depths)
	} else if own.Site >= 0 {
		own.DepthUM = float64(set.Space.Sites[own.Site].Y)
	}
	return own
}
