//go:build !linux

package vulkan

import "errors"

func mapHugePages(int) (pages []byte, unmap func(), err error) {
	return nil, nil, errors.ErrUnsupported
}
