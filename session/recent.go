package session

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"winnow/session/store"
)

// RecentSession is a session that this user has sorted or had open.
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
	if data, known := dataFolder(); known {
		path = filepath.Join(data, recentFile)
		_ = store.Load(path, &recent) // absent at first
	}
	return path, recent
}
