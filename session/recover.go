package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"winnow/compute"
	"winnow/sorting"
	"winnow/sorting/metrics"
	"winnow/sorting/refit"
	"winnow/sorting/spikes"
)

// sameSpikeSeconds is how close two spikes at one place must be to count as one.
const sameSpikeSeconds = 0.5e-3

// recovering searches the recording for a unit's missed spikes. That can take minutes, so its
// effect outlasts edits of other units.
func (s *Session) recovering(ctx context.Context, before *Snapshot, edit Edit) (effectOn, error) {
	id := edit.Units[0]
	found, aside, err := s.search(ctx, before, id)
	if err != nil {
		return nil, err
	}
	if found, err = refit.Belonging(ctx, before.Sorting, id, before.unseen(id, found)); err != nil {
		return nil, err
	}
	if len(found.Spikes) == 0 {
		nothing := effect{unchanged: fmt.Sprintf("found no missed spikes of %d%s", id, aside)}
		return func(*Snapshot) (effect, error) { return nothing, nil }, nil
	}
	set, err := s.addSpikes(found)
	if err != nil {
		return nil, err
	}
	first := len(set.Spikes) - len(found.Spikes)

	return func(now *Snapshot) (effect, error) {
		unit := now.Unit(id)
		if unit == nil || !sameMembers(unit.members, before.Unit(id).members) || len(now.unseen(id, found).Spikes) != len(found.Spikes) {
			return effect{}, ErrStale
		}
		members := slices.Clone(unit.members)
		for i := range found.Spikes {
			members = append(members, int32(first+i))
		}
		metrics.InTimeOrder(set, members)
		after := now.Sorting
		if len(after.Set.Spikes) < len(set.Spikes) {
			after = after.Extended(set)
		}
		after = after.With(map[int32][]int32{id: members})
		measured, err := after.Remeasure(s.closing, now.Sorting, []int32{id}, now.measured)
		if err != nil {
			return effect{}, err
		}
		summary := fmt.Sprintf("recovered %s of %d, %.1f%% more%s",
			Count(len(found.Spikes), "spike"), id, 100*float64(len(found.Spikes))/float64(len(unit.members)), aside)
		e := &entry{Operation: opEdit, Command: edit.String(), Summary: summary, Units: now.remeasured(after, measured)}
		return effect{entry: e, sorting: after, recovered: true}, nil
	}, nil
}

func (s *Session) search(ctx context.Context, before *Snapshot, id int32) (found *spikes.Set, aside string, err error) {
	if err := s.writable(); err != nil {
		return nil, "", err
	}
	rec, err := s.openRecording()
	if err != nil {
		return nil, "", fmt.Errorf("cannot recover spikes: %w", err)
	}
	if !s.stored.manifest.Model {
		return nil, "", errors.New("cannot recover spikes: the session has no model of its recording")
	}
	data, err := s.stored.folder.loadBlob(modelFile)
	if err != nil {
		return nil, "", err
	}
	var model sorting.Model
	if err := model.UnmarshalBinary(data); err != nil {
		return nil, "", fmt.Errorf("cannot recover spikes: %w", err)
	}
	ordered := *before.Sorting.Set
	ordered.Spikes = ordered.Spikes[:before.sorted]
	ordered.Features = ordered.Features[:min(len(ordered.Features), before.sorted*ordered.Space.Window*spikes.FeatureComponents)]
	unitOf := before.unitOf()[:before.sorted]
	aside, err = s.onDevice(func(device compute.Device) (err error) {
		found, err = sorting.Recover(ctx, device, rec, &model, &ordered, unitOf, id, sorting.Options{Settings: s.header.Plan.Settings})
		return err
	})
	return found, aside, err
}

func (s *Session) addSpikes(found *spikes.Set) (*spikes.Set, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if spikesIn(s.stored.extents) > MaxSpikes-len(found.Spikes) {
		return nil, fmt.Errorf("a session holds at most %d spikes", MaxSpikes)
	}
	return s.stored.add(found)
}

// unseen leaves out of found the spikes that the unit has, and those that an earlier search gave to a unit nearby.
func (s *Snapshot) unseen(id int32, found *spikes.Set) *spikes.Set {
	set := s.Sorting.Set
	var known []int64
	for _, unit := range append(slices.Clone(s.Sorting.Neighbours(id)), id) {
		for _, i := range s.Sorting.Spikes(unit) {
			if unit == id || int(i) >= s.sorted {
				known = append(known, set.Spikes[i].Time)
			}
		}
	}
	slices.Sort(known)
	near := int64(sameSpikeSeconds * set.Space.SampleRate)
	return found.Select(func(spike *spikes.Spike) bool {
		next, _ := slices.BinarySearch(known, spike.Time-near)
		return next == len(known) || known[next] > spike.Time+near
	})
}
