package store

import (
	"encoding/binary"
	"hash/crc32"
	"os"
)

// SaveBlob durably replaces a file with data followed by its checksum. It may append to data.
func SaveBlob(path string, data []byte) error {
	return replace(path, binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, castagnoli)), true)
}

// LoadBlob reads what SaveBlob wrote. The error of a missing file matches fs.ErrNotExist.
func LoadBlob(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	end := len(data) - crc32.Size
	if end < 0 || binary.LittleEndian.Uint32(data[end:]) != crc32.Checksum(data[:end], castagnoli) {
		return nil, &DamageError{path, "does not match its checksum"}
	}
	return data[:end], nil
}
