package session

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"winnow/recording"
	"winnow/session/store"
)

// Extension ends the name of a session folder.
const Extension = ".winnow"

// Locate gives the session of a recording or phy folder, or else the place for one: beside it,
// or in the user's data folder if nothing can be written there. A session whose recording has
// been renamed or compressed in place is relinked on the way.
func Locate(path string, options recording.Options) (dir string, found bool, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return "", false, err
	}
	if _, err := os.Stat(path); err != nil {
		return "", false, err
	}
	parent, name := filepath.Dir(path), strings.TrimSuffix(Name(path, options.Stream), Extension)
	beside, found := search(filepath.Join(parent, name), path)
	if found {
		return beside, true, nil
	}
	data, dataErr := dataFolder()
	var away string
	if dataErr == nil {
		resolved, err := filepath.EvalSymlinks(parent)
		if err != nil {
			return "", false, err
		}
		digest := sha256.Sum256([]byte(resolved))
		if away, found = search(filepath.Join(data, "sessions", fmt.Sprintf("%s-%x", name, digest[:6])), path); found {
			return away, true, nil
		}
	}
	if writable(parent) {
		return beside, false, nil
	}
	return away, false, dataErr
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
func dataFolder() (string, error) {
	if data := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(data) {
		return filepath.Join(data, "winnow"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("no place for the session (%w): name one with -o", err)
	}
	return filepath.Join(home, ".local", "share", "winnow"), nil
}

// RecentSession is a session that this user has had open.
type RecentSession struct {
	Dir    string    `json:"dir"`
	Opened time.Time `json:"opened"`
}

const (
	recentFile = "recent.json"
	recentKept = 30
)

// Recent lists the remembered sessions that still exist, newest first.
func Recent() []RecentSession {
	_, recent := loadRecent()
	return slices.DeleteFunc(recent, func(r RecentSession) bool { return !Is(r.Dir) })
}

// Remember puts a session at the head of Recent, if the list can be written.
func Remember(dir string) {
	path, recent := loadRecent()
	dir, err := filepath.Abs(dir)
	if path == "" || err != nil || os.MkdirAll(filepath.Dir(path), 0o777) != nil {
		return
	}
	recent = slices.DeleteFunc(recent, func(r RecentSession) bool { return r.Dir == dir })
	recent = slices.Insert(recent, 0, RecentSession{dir, time.Now()})
	_ = store.Post(path, recent[:min(len(recent), recentKept)])
}

func loadRecent() (path string, recent []RecentSession) {
	if data, err := dataFolder(); err == nil {
		path = filepath.Join(data, recentFile)
		_ = store.Load(path, &recent) // absent at first
	}
	return path, recent
}
