//go:build !windows

package vulkan

import (
	"runtime"

	"github.com/ebitengine/purego"
)

func loadSymbol(name string) (uintptr, error) {
	paths := []string{"libvulkan.so.1"}
	if runtime.GOOS == "darwin" { // the SDK's and Homebrew's folders are not searched by default
		paths = []string{"libvulkan.1.dylib", "/usr/local/lib/libvulkan.1.dylib", "/opt/homebrew/lib/libvulkan.1.dylib"}
	}
	for _, path := range paths {
		if library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL); err == nil {
			return purego.Dlsym(library, name)
		}
	}
	return 0, ErrNoLoader
}
