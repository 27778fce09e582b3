package phy

import (
	"bytes"
	"fmt"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readText gives a small file as UTF-8 with LF line ends.
func readText(path string) ([]byte, error) {
	const maxBytes = 64 << 20
	if stat, err := os.Stat(path); err == nil && (!stat.Mode().IsRegular() || stat.Size() > maxBytes) {
		return nil, fmt.Errorf("%s is not a text file of at most %d MiB", path, maxBytes>>20)
	}
	data, err := os.ReadFile(path)
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // replaces what is invalid
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n")), err
}
