package vulkan

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// mapHugePages gives at least size bytes in whole huge pages, already faulted in.
func mapHugePages(size int) (pages []byte, unmap func(), err error) {
	const hugePage = 2 << 20
	size = (size + hugePage - 1) / hugePage * hugePage
	mapping, err := unix.Mmap(-1, 0, size+hugePage, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, nil, err
	}
	pages = mapping[-uintptr(unsafe.Pointer(&mapping[0]))%hugePage:][:size]
	// Both only save time, and not every kernel has them.
	_ = unix.Madvise(pages, unix.MADV_HUGEPAGE)
	_ = unix.Madvise(pages, unix.MADV_POPULATE_WRITE)
	return pages, func() { _ = unix.Munmap(mapping) }, nil
}
