package recording

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Limits of the search in a folder that is opened as one recording.
const (
	maxFolderDepth   = 5
	maxFolderEntries = 100_000
)

// survey reads the headers of a file or folder, given by its absolute path. If it finds a file
// without a header instead, it gives that file.
func survey(path string) (streams []stream, bare string, err error) {
	stat, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, "", err
	case stat.IsDir():
		return surveyFolder(path)
	case !stat.Mode().IsRegular():
		return nil, "", fmt.Errorf("%s is %w: it is not a regular file", path, ErrNotRecording)
	}
	known, header := identify(path)
	if known == nil {
		return nil, path, refuseForeign(path)
	}
	segments, err := known.segments(header)
	if err != nil {
		return nil, "", err
	}
	// A data file stands for its own stream alone.
	if own := slices.DeleteFunc(slices.Clone(segments), func(s *segment) bool { return !slices.Contains(s.Files, path) }); len(own) > 0 {
		segments = own
	}
	return groupStreams(filepath.Dir(path), segments), "", nil
}

// segments reads a header that holds at least one segment.
func (f *format) segments(header string) ([]*segment, error) {
	segments, err := f.read(header)
	if err == nil && len(segments) == 0 {
		err = fmt.Errorf("%s is %w: it lists no continuous signal", header, ErrNotRecording)
	}
	for _, part := range segments {
		part.Format, part.run = f.name, cmp.Or(part.run, header)
	}
	return segments, err
}

func surveyFolder(root string) (streams []stream, bare string, err error) {
	found := search{entriesLeft: maxFolderEntries}
	if err := found.walk(context.Background(), root, maxFolderDepth); err != nil {
		return nil, "", err
	}
	switch {
	case len(found.segments) > 0:
		return groupStreams(root, found.segments), "", nil
	case len(found.unreadable) > 0:
		return nil, "", found.unreadable[0].Err
	case len(found.bare) == 1:
		return nil, found.bare[0], nil
	case len(found.bare) > 1:
		return nil, "", fmt.Errorf("%s is %w: it holds %d files without a header, such as %s; name one, or several in order",
			root, ErrNotRecording, len(found.bare), found.bare[0])
	}
	return nil, "", fmt.Errorf("%s is %w: it holds no SpikeGLX, Open Ephys binary, Intan, mtscomp, MDA, SpikeInterface or NWB data",
		root, ErrNotRecording)
}

// search gathers what lies under a folder.
type search struct {
	segments    []*segment
	bare        []string
	unreadable  []Found // folders
	entriesLeft int
	seen        map[string]bool // headers, and folders by their real path
}

func (s *search) first(key string) bool {
	if s.seen == nil {
		s.seen = map[string]bool{}
	}
	seen := s.seen[key]
	s.seen[key] = true
	return !seen
}

// walk follows links, and leaves out hidden names and sessions.
func (s *search) walk(ctx context.Context, folder string, depth int) error {
	resolved, err := filepath.EvalSymlinks(folder)
	if err != nil || !s.first(resolved) {
		return err
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	if s.entriesLeft -= len(entries); s.entriesLeft < 0 {
		return fmt.Errorf("%s is among more than %d files, too many to search: name the folder of one recording", folder, maxFolderEntries)
	}
	var folders []string
	ownsFolders := false
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		hidden := strings.HasPrefix(entry.Name(), ".") && entry.Name() != ".zattrs"
		switch {
		case hidden || hasExtension(path, ".winnow"):
		case entry.IsDir() || entry.Type()&os.ModeSymlink != 0 && isFolder(path):
			folders = append(folders, path)
		case !entry.Type().IsRegular() && !isFile(path):
		default:
			name := s.add(path)
			ownsFolders = ownsFolders || name == FormatSIZarr || name == FormatOpenEphys
		}
	}
	for _, inner := range folders {
		if depth == 0 || ownsFolders {
			break
		}
		if err := s.walk(ctx, inner, depth-1); errors.As(err, new(*fs.PathError)) {
			s.unreadable = append(s.unreadable, Found{Path: inner, Err: err})
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// sorterScratch matches what Kilosort and phy leave beside their results.
var sorterScratch = regexp.MustCompile(`^(temp_wh|temp|whitening_mat\w*)\.dat$`)

// add takes in a file and gives the name of its format, if it has a header.
func (s *search) add(file string) string {
	known, header := identify(file)
	if known == nil {
		if looksBare(file) && !sorterScratch.MatchString(filepath.Base(file)) && companion(file, ".cbin") == "" {
			s.bare = append(s.bare, file)
		}
		return ""
	}
	if s.first(header) {
		segments, err := known.segments(header)
		if err != nil && !errors.Is(err, ErrNotRecording) {
			info := Info{Format: known.name, Files: []string{header}}
			segments = []*segment{{Info: info, run: header, broken: err}}
		}
		s.segments = append(s.segments, segments...)
	}
	return known.name
}

// foreignFormats are files that would otherwise be taken for bare samples.
var foreignFormats = map[string]string{
	".continuous .openephys":             "the legacy Open Ephys format",
	".ns5 .ns6 .nev":                     "a Blackrock file",
	".ncs .nrd":                          "a Neuralynx file",
	".plx .pl2":                          "a Plexon file",
	".rec":                               "a SpikeGadgets file",
	".smr .smrx":                         "a Spike2 file",
	".h5 .hdf5 .brw .kwd":                "HDF5 but not NWB",
	".npy .npz .mat":                     "an array file",
	".gz .zip .zst .xz .bz2 .tar .7z":    "an archive",
	".json .prb .csv .tsv .txt .xml .py": "text",
}

func refuseForeign(file string) error {
	for extensions, what := range foreignFormats {
		if hasExtension(file, strings.Fields(extensions)...) {
			return fmt.Errorf("%s is %w that Winnow reads: it is %s; save the samples as flat binary or NWB", file, ErrNotRecording, what)
		}
	}
	return nil
}

var digitRuns = regexp.MustCompile(`\d+`)

// naturalKey sorts t2 before t10.
func naturalKey(name string) string {
	return digitRuns.ReplaceAllStringFunc(name, func(digits string) string { return fmt.Sprintf("%020s", digits) })
}
