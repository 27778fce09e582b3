//go:build !linux

package store

// Preload is left to the system's own reading ahead.
func (*Mapping) Preload() {}

// boundResidence is left to the system, which trims a process's mapped pages by itself.
func boundResidence([]byte) (stop func()) { return func() {} }
