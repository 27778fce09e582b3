//go:build !linux

package store

// Preload is left to the system's own reading ahead.
func (*Mapping) Preload() {}
