//go:build unix

package store

import "golang.org/x/sys/unix"

// Release takes the mapping's pages out of the process's resident memory. Data stays valid.
func (m *Mapping) Release() { _ = unix.Madvise(m.Data, unix.MADV_DONTNEED) }
