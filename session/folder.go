package session

import (
	"bytes"
	"context"
	"encoding/gob"
	"maps"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"winnow/session/store"
	"winnow/sorting/spikes"
)

// What a sorting folder holds.
const (
	manifestFile  = "sorting.json" // written last
	journalFile   = "edits.log"
	spaceFile     = "space.gob"
	modelFile     = "model.bin"
	checkedFile   = "checked.json" // the modification time of each array when it was last known whole
	selectionFile = "selection.json"

	spikesFile    = "spikes.bin"
	featuresFile  = "features.bin"
	waveformsFile = "waveforms.bin"
	wideFile      = "wide.bin"
	indexFile     = "index.bin"   // each unit's spikes as sorted
	membersFile   = "members.bin" // each unit's spikes after an edit

	learningFile = "learning.bin" // checkpoint of Learn
	matchedFile  = "matched.json" // checkpoint of Match
)

// alwaysVerifiedBytes is the size up to which an array is read through on every opening. A larger
// one is read only if its modification time has changed.
const alwaysVerifiedBytes = 32 << 20

// folder is the path of one sorting with its edits.
type folder string

// extents say how much of each array counts, by file name.
type extents map[string]store.Extent

// contents describes the arrays of a Set.
type contents struct {
	Arrays extents       `json:"arrays"`
	Spans  []spikes.Span `json:"spans"`
}

// manifest is sorting.json.
type manifest struct {
	contents
	Model bool      `json:"model"`
	Units unitTable `json:"units"`
}

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func (f folder) whole() bool { return exists(f.path(manifestFile)) }

func (f folder) edited() bool {
	info, err := os.Stat(f.path(journalFile))
	return err == nil && info.Size() > 0
}

// remove unmakes the folder as far as it can: files that another process has mapped may stay on Windows and NFS.
func (f folder) remove() {
	_ = os.Remove(f.path(manifestFile))
	_ = os.RemoveAll(string(f))
}

func (f folder) saveSpace(space *spikes.Space) error {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(space); err != nil {
		return err
	}
	return store.SaveBlob(f.path(spaceFile), encoded.Bytes())
}

func (f folder) loadSpace() (*spikes.Space, error) {
	data, err := f.loadBlob(spaceFile)
	if err != nil {
		return nil, err
	}
	var space spikes.Space
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&space); err != nil {
		return nil, &DamageError{File: f.path(spaceFile), Problem: "cannot be decoded: " + err.Error()}
	}
	return &space, nil
}

func (f folder) loadBlob(name string) ([]byte, error) {
	data, err := store.LoadBlob(f.path(name))
	return data, store.Required(f.path(name), err)
}

// mapped is a folder's arrays in memory.
type mapped struct {
	folder  folder
	current map[string]*store.Mapping
	all     []*store.Mapping // with the shorter ones that older snapshots still use
}

func newMapped(f folder) *mapped { return &mapped{folder: f, current: map[string]*store.Mapping{}} }

// cover maps the arrays that have grown or are not mapped yet, and returns them.
func (m *mapped) cover(arrays extents) (fresh []*store.Mapping, err error) {
	for name, extent := range arrays {
		if old := m.current[name]; old != nil && old.Extent == extent {
			continue
		}
		if !filepath.IsLocal(name) {
			return nil, &DamageError{File: m.folder.path(manifestFile), Problem: "names a file outside the session"}
		}
		mapping, err := store.Map(m.folder.path(name), extent)
		if err != nil {
			return nil, err
		}
		m.current[name], m.all, fresh = mapping, append(m.all, mapping), append(fresh, mapping)
	}
	return fresh, nil
}

func (m *mapped) data(name string) []byte {
	if mapping := m.current[name]; mapping != nil {
		return mapping.Data
	}
	return nil
}

func (m *mapped) set(space *spikes.Space, spans []spikes.Span) *spikes.Set {
	return &spikes.Set{
		Space:        space,
		Spans:        spans,
		Spikes:       store.Values[spikes.Spike](m.data(spikesFile)),
		Features:     store.Values[int8](m.data(featuresFile)),
		Waveforms:    store.Values[spikes.Waveform](m.data(waveformsFile)),
		WideFeatures: store.Values[int8](m.data(wideFile)),
	}
}

// check verifies those of the mappings that are small or may have been changed.
func (m *mapped) check(mappings []*store.Mapping) error {
	var known map[string]int64
	_ = store.Load(m.folder.path(checkedFile), &known) // without it, all are verified
	var doubtful []*store.Mapping
	for _, mapping := range mappings {
		if len(mapping.Data) <= alwaysVerifiedBytes || known[filepath.Base(mapping.Path)] != mapping.Modified {
			doubtful = append(doubtful, mapping)
		}
	}
	if err := verify(context.Background(), doubtful); err != nil {
		return err
	}
	if !maps.Equal(known, m.modified()) {
		m.vouch()
	}
	return nil
}

// vouch notes, if the folder can be written, that the large arrays are whole as they are now.
func (m *mapped) vouch() {
	if times := m.modified(); len(times) > 0 {
		_ = store.Post(m.folder.path(checkedFile), times)
	}
}

func (m *mapped) modified() map[string]int64 {
	times := map[string]int64{}
	for name, mapping := range m.current {
		if len(mapping.Data) > alwaysVerifiedBytes {
			times[name] = mapping.Modified
		}
	}
	return times
}

func (m *mapped) unmap() {
	for _, mapping := range m.all {
		mapping.Unmap()
	}
}

// unmapAfter unmaps once nothing refers to space, as every Set and snapshot of these arrays does.
// A goroutine that is still reading one thus cannot crash the program.
func (m *mapped) unmapAfter(space *spikes.Space) { runtime.AddCleanup(space, (*mapped).unmap, m) }

func verify(ctx context.Context, mappings []*store.Mapping) error {
	var group errgroup.Group
	group.SetLimit(max(runtime.GOMAXPROCS(0)-1, 1)) // a core is left for the screen
	for _, mapping := range mappings {
		group.Go(func() error { return mapping.Verify(ctx) })
	}
	return group.Wait()
}
