//go:build !windows

package hdf5

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/ebitengine/purego"
)

// libraryCandidates are the names that the dynamic loader resolves, then versioned files,
// since only development packages carry the name without a version.
func libraryCandidates() []string {
	candidates := []string{"libhdf5_serial.so", "libhdf5.so"}
	folders := append(filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")), "/usr/lib/*-linux-gnu", "/usr/lib64", "/usr/lib", "/usr/local/lib")
	patterns := []string{"libhdf5_serial.so.*", "libhdf5.so.*"}
	if runtime.GOOS == "darwin" {
		candidates, patterns = nil, []string{"libhdf5.dylib"}
		folders = []string{"/opt/homebrew/lib", "/usr/local/lib", "/opt/local/lib"}
	}
	folders = append(folders, filepath.Join(os.Getenv("CONDA_PREFIX"), "lib"))
	for _, folder := range folders {
		for _, pattern := range patterns {
			// A relative folder would load code from wherever the program was started.
			if matches, _ := filepath.Glob(filepath.Join(folder, pattern)); strings.HasPrefix(folder, "/") {
				candidates = append(candidates, matches...)
			}
		}
	}
	return candidates
}

func openLibrary(name string) (uintptr, error) {
	return purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

func findSymbol(library uintptr, name string) uintptr {
	address, _ := purego.Dlsym(library, name)
	return address
}
