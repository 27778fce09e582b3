package recording

import (
	"context"
	"io/fs"
	"path/filepath"
)

// Found is a recording that Find came across.
type Found struct {
	Path   string
	Stream string // for Options.Stream; empty where there is no choice
	Format string
	Bare   bool  // it has no header, so it needs options
	Err    error // its header is unreadable
}

// Find lists the recordings under root.
func Find(ctx context.Context, root string) ([]Found, error) {
	var found []Found
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && FormatOf(path) != "" {
			found = append(found, Found{Path: path, Format: FormatBinary, Bare: true})
		}
		return ctx.Err()
	})
	return found, err
}
