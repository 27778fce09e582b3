package recording

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// FormatBinary is the Info.Format of a file without a header.
const FormatBinary = "binary"

// FormatOf names the format of a path by names alone, or is empty.
func FormatOf(path string) string {
	if slices.Contains([]string{".bin", ".dat", ".raw"}, strings.ToLower(filepath.Ext(path))) {
		return FormatBinary
	}
	return ""
}

// survey reads the headers at path. It gives no segments for a bare binary.
func survey(path string) ([]*segment, error) {
	stat, err := os.Stat(path)
	if err == nil && stat.IsDir() {
		err = fmt.Errorf("%s is %w", path, ErrNotRecording)
	}
	return nil, err
}
