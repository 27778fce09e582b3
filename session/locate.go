package session

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"winnow/recording"
	"winnow/session/store"
)

// Extension ends the name of a session folder.
const Extension = ".winnow"

// Find gives the session of a recording or phy folder, if it has one. A session whose recording has
// been renamed or compressed in place is relinked on the way.
func Find(path string, options recording.Options) (dir string, found bool, err error) {
	places, found, err := look(path, options)
	if !found {
		return "", false, err
	}
	return places[len(places)-1], true, nil
}

// Locate is Find, or else gives the place for a new session: beside path, or in the user's data
// folder if nothing can be written there.
func Locate(path string, options recording.Options) (dir string, found bool, err error) {
	places, found, err := look(path, options)
	switch {
	case err != nil:
		return "", false, err
	case found:
		return places[len(places)-1], true, nil
	case writable(filepath.Dir(places[0])):
		return places[0], false, nil
	case len(places) == 1:
		return "", false, fmt.Errorf("%q is read-only and you have no home folder: name a place for the session with -o", filepath.Dir(places[0]))
	}
	return places[1], false, nil
}

// look searches beside path and then in the user's data folder, and gives where each search ended.
func look(path string, options recording.Options) (places []string, found bool, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return nil, false, err
	}
	if _, err := os.Stat(path); err != nil {
		return nil, false, err
	}
	parent, name := filepath.Dir(path), strings.TrimSuffix(Name(path, options.Stream), Extension)
	stems := []string{filepath.Join(parent, name)}
	if data, known := dataFolder(); known {
		resolved, err := filepath.EvalSymlinks(parent)
		if err != nil {
			return nil, false, err
		}
		digest := sha256.Sum256([]byte(resolved))
		stems = append(stems, filepath.Join(data, "sessions", fmt.Sprintf("%s-%x", name, digest[:6])))
	}
	for _, stem := range stems {
		dir, found := search(stem, path)
		if places = append(places, dir); found {
			return places, true, nil
		}
	}
	return places, false, nil
}

// Name is the usual name of the session of a recording, or of one stream of it.
func Name(path, stream string) string {
	name := filepath.Base(path)
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	if stream != "" {
		name += "." + strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' {
				return r
			}
			return '_'
		}, stream)
	}
	return name + Extension
}

// search goes through STEM.winnow, STEM-2.winnow and so on, up to the session of path or a free name.
func search(stem, path string) (dir string, found bool) {
	dir = stem + Extension
	for n := 2; exists(dir); n++ {
		if Is(dir) && belongs(dir, path) {
			return dir, true
		}
		dir = fmt.Sprintf("%s-%d%s", stem, n, Extension)
	}
	return dir, false
}

// belongs tells whether a session that bears path's name was made from it.
func belongs(dir, path string) bool {
	h, err := loadHeader(dir)
	if err != nil {
		return true // opening it will name the trouble
	}
	source := &h.Plan.Recording
	if h.Plan.Imported != "" || len(source.Paths) == 0 {
		return filepath.Base(h.Plan.Imported) == filepath.Base(path)
	}
	rec, err := source.openAt([]string{path})
	if err != nil {
		return !errors.Is(err, errOtherRecording) && slices.Equal(source.Paths, []string{path})
	}
	_ = rec.Close()
	if !exists(source.Paths[0]) {
		_ = Relink(dir, path) // the session opens without it too
	}
	return true
}

func writable(dir string) bool {
	// The mode says what the owner wishes, even where the user has the power to ignore it.
	if info, err := os.Stat(dir); err != nil || info.Mode()&0o222 == 0 {
		return false
	}
	trial := store.TemporaryName(filepath.Join(dir, headerFile))
	return os.Mkdir(trial, 0o700) == nil && os.Remove(trial) == nil
}

// dataFolder holds the list of recent sessions, and the sessions of read-only recordings.
func dataFolder() (dir string, known bool) {
	if data := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(data) {
		return filepath.Join(data, "winnow"), true
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share", "winnow"), err == nil
}
