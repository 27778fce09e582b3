package hdf5

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// libraryCandidates leaves out relative folders, which would load code from wherever the program was started.
func libraryCandidates() []string {
	var candidates []string
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(folder) {
			candidates = append(candidates, filepath.Join(folder, "hdf5.dll"))
		}
	}
	return candidates
}

func openLibrary(name string) (uintptr, error) {
	library, err := windows.LoadLibraryEx(name, 0, windows.LOAD_WITH_ALTERED_SEARCH_PATH)
	return uintptr(library), err
}

func findSymbol(library uintptr, name string) uintptr {
	address, _ := windows.GetProcAddress(windows.Handle(library), name)
	return address
}
