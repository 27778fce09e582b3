package recording

import (
	"cmp"
	"context"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"strings"
)

// Found is a recording that Find came across.
type Found struct {
	Path   string
	Stream string // for Options.Stream; empty where there is no choice
	Format string
	Bare   bool  // it has no header, so it needs options
	Err    error // its header, or the folder, is unreadable
}

// Find lists the sortable streams and bare binaries under root, or in it if it is a file.
// Each path starts with root.
func Find(ctx context.Context, root string) ([]Found, error) {
	absolute, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	all := search{entriesLeft: math.MaxInt}
	if isFile(absolute) {
		all.add(absolute)
	} else if err := all.walk(ctx, absolute, math.MaxInt); err != nil {
		return nil, err
	}
	found := all.unreadable
	for _, file := range all.bare {
		if !namedLFP.MatchString(file) {
			found = append(found, Found{Path: file, Format: FormatBinary, Bare: true})
		}
	}
	surveyed := map[string][]stream{}
	for _, parts := range groupStreams(absolute, all.segments) {
		if parts.unsortable() != "" {
			continue
		}
		one := Found{Path: parts.place(), Format: parts[0].Format, Err: parts[0].broken}
		if _, done := surveyed[one.Path]; !done && one.Err == nil {
			surveyed[one.Path], _, one.Err = survey(one.Path)
		}
		_, err := chooseStream(one.Path, surveyed[one.Path], "")
		if _, isChoice := errors.AsType[*StreamsError](err); isChoice {
			for _, there := range surveyed[one.Path] {
				if slices.Equal(there[0].Files, parts[0].Files) && there[0].signal == parts[0].signal {
					one.Stream = there.name()
				}
			}
		}
		found = append(found, one)
	}
	for i := range found {
		below, _ := filepath.Rel(absolute, found[i].Path)
		found[i].Path = filepath.Join(root, below)
	}
	slices.SortStableFunc(found, func(a, b Found) int { return cmp.Compare(naturalKey(a.Path), naturalKey(b.Path)) })
	return found, ctx.Err()
}

// place is the narrowest file or folder that opens as the whole stream.
func (s stream) place() string {
	place := s[0].place()
	for _, part := range s {
		for !within(place, part.place()) && place != filepath.Dir(place) {
			place = filepath.Dir(place)
		}
	}
	return place
}

func (s *segment) place() string {
	switch header := s.Files[0]; {
	case s.Format == FormatSpikeGLX || s.Format == FormatMtscomp:
		return s.Files[len(s.Files)-1]
	case s.Format == FormatMDA || s.Format == FormatNWB || s.Format == FormatIntan && len(s.Files) == 1:
		return header
	default:
		return filepath.Dir(header)
	}
}

func within(folder, path string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, string(filepath.Separator))+string(filepath.Separator))
}
