// Package textfile reads the small text files that describe recordings and probes.
package textfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest header or probe file.
const MaxBytes = 64 << 20

// ReadBytes reads a regular file of at most MaxBytes.
func ReadBytes(path string) ([]byte, error) {
	stat, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !stat.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case stat.Size() > MaxBytes:
		return nil, fmt.Errorf("%s has %d bytes; the limit for a header or probe file is %d MiB", path, stat.Size(), MaxBytes>>20)
	}
	return os.ReadFile(path)
}

// Read is ReadBytes followed by Decode.
func Read(path string) ([]byte, error) {
	data, err := ReadBytes(path)
	return Decode(data), err
}

// Decode gives UTF-8 with LF line ends, following and dropping a byte-order mark.
func Decode(data []byte) []byte {
	// The decoders replace what is invalid and never fail.
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}

var notFinite = regexp.MustCompile(`([:,\[]\s*)(NaN|-?Infinity)\b`)

// ReadJSON decodes a JSON file into value. Python's NaN and Infinity count as null.
func ReadJSON(path string, value any) error {
	text, err := Read(path)
	if err != nil {
		return err
	}
	if !json.Valid(text) {
		text = notFinite.ReplaceAll(text, []byte("${1}null"))
	}
	if err := json.Unmarshal(text, value); err != nil {
		return fmt.Errorf("%s is corrupt: %w", path, err)
	}
	return nil
}
