package session

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"winnow/session/store"
	"winnow/sorting/metrics"
	"winnow/sorting/numeric"
	"winnow/sorting/spikes"
)

// stored is a sorting folder that has been opened.
type stored struct {
	folder   folder
	manifest manifest
	space    *spikes.Space
	arrays   *mapped
	extents  extents // of the arrays, with what edits have added
	journal  *store.Journal
}

// load opens a sorting folder and gives its latest snapshot. It reads no spikes of a large one.
func load(f folder) (*stored, *Snapshot, error) {
	s := &stored{folder: f, arrays: newMapped(f)}
	var loading errgroup.Group
	loading.Go(func() (err error) {
		s.space, err = f.loadSpace()
		return err
	})
	err := store.Required(f.path(manifestFile), store.Load(f.path(manifestFile), &s.manifest))
	if err := cmp.Or(err, loading.Wait()); err != nil {
		return nil, nil, err
	}
	snapshot, err := s.replay()
	if err != nil {
		s.arrays.unmap()
		return nil, nil, err
	}
	return s, snapshot, nil
}

func (s *stored) close() { s.arrays.unmapAfter(s.space) }

func (s *stored) set() *spikes.Set { return s.arrays.set(s.space, s.manifest.Spans) }

// replay reads the journal and applies it to the units as sorted.
func (s *stored) replay() (*Snapshot, error) {
	path := s.folder.path(journalFile)
	journal, lines, err := store.ReadJournal(path)
	if err != nil {
		return nil, err
	}
	damaged := func(line int, err error) error {
		return &DamageError{File: path, Problem: fmt.Sprintf("cannot be replayed at line %d: %v", line+1, err)}
	}
	entries := make([]entry, len(lines))
	errs := make([]error, len(lines))
	numeric.Parallel(len(lines), func(i int) { errs[i] = json.Unmarshal(lines[i], &entries[i]) })
	grown := extents{}
	maps.Copy(grown, s.manifest.Arrays)
	for i, err := range errs {
		if err != nil {
			return nil, damaged(i, err)
		}
		maps.Copy(grown, entries[i].Arrays)
	}
	fresh, err := s.arrays.cover(grown)
	if err != nil {
		return nil, err
	}
	if err := s.arrays.check(fresh); err != nil {
		return nil, err
	}

	snapshot := &Snapshot{sorted: spikesIn(s.manifest.Arrays)}
	sorted := slices.Clone(s.manifest.Units)
	if err := s.findMembers(sorted); err != nil {
		return nil, &DamageError{File: s.folder.path(manifestFile), Problem: "cannot be used: " + err.Error()}
	}
	for i := range sorted {
		snapshot.units, snapshot.nextID = append(snapshot.units, &sorted[i]), sorted[i].ID+1
	}
	for i := range entries {
		if err := s.findMembers(entries[i].Units); err != nil {
			return nil, damaged(i, err)
		}
		if _, _, err := snapshot.apply(&entries[i]); err != nil {
			return nil, damaged(i, err)
		}
	}
	members := make(map[int32][]int32, len(snapshot.units))
	for _, unit := range snapshot.units {
		members[unit.ID] = unit.members
	}
	snapshot.Sorting = metrics.FromUnits(s.set(), members)
	s.journal, s.extents = journal, grown
	return snapshot, nil
}

func (s *stored) findMembers(units unitTable) error {
	for i := range units {
		list := units[i].list
		indices := store.Values[int32](s.arrays.data(list.File))
		if list.Offset < 0 || list.Count < 0 || list.Count > len(indices)-list.Offset {
			return fmt.Errorf("the spikes of unit %d are not stored", units[i].ID)
		}
		units[i].members = indices[list.Offset:][:list.Count:list.Count]
	}
	return nil
}

// place gives the members that an entry brings their place in the members file, and returns them for record.
func (s *stored) place(e *entry) (lists [][]byte) {
	const indexBytes = 4
	offset := int(s.extents[membersFile].Bytes / indexBytes)
	for i := range e.Units {
		if unit := &e.Units[i]; unit.list.File == "" {
			unit.list = list{File: membersFile, Offset: offset, Count: len(unit.members)}
			lists, offset = append(lists, store.Bytes(unit.members)), offset+len(unit.members)
		}
	}
	return lists
}

// record makes an entry durable: first its lists, then the line that makes them count.
func (s *stored) record(e *entry, lists [][]byte, recovered bool) error {
	e.Arrays = extents{}
	if len(lists) > 0 {
		first := s.extents[membersFile].Bytes == 0
		extent, err := store.Extend(s.folder.path(membersFile), s.extents[membersFile], lists...)
		if err != nil {
			return err
		}
		if first {
			store.SyncFolder(string(s.folder))
		}
		e.Arrays[membersFile] = extent
	}
	if recovered {
		e.Arrays[spikesFile], e.Arrays[featuresFile] = s.extents[spikesFile], s.extents[featuresFile]
	}
	if err := s.journal.Append(e); err != nil {
		return err
	}
	maps.Copy(s.extents, e.Arrays)
	return nil
}

// add appends spikes to the arrays, where they belong to no unit until an entry says so, and gives the longer Set.
func (s *stored) add(found *spikes.Set) (*spikes.Set, error) {
	grown := extents{}
	for name, data := range map[string][]byte{spikesFile: store.Bytes(found.Spikes), featuresFile: store.Bytes(found.Features)} {
		var err error
		if grown[name], err = store.Extend(s.folder.path(name), s.extents[name], data); err != nil {
			return nil, err
		}
	}
	if _, err := s.arrays.cover(grown); err != nil {
		return nil, err
	}
	maps.Copy(s.extents, grown)
	s.arrays.vouch()
	return s.set(), nil
}

func spikesIn(arrays extents) int {
	return int(arrays[spikesFile].Bytes) / len(store.Bytes(make([]spikes.Spike, 1)))
}
