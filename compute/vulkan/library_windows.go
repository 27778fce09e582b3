package vulkan

import "golang.org/x/sys/windows"

func loadSymbol(name string) (uintptr, error) {
	library, err := windows.LoadLibraryEx("vulkan-1.dll", 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	if err != nil {
		return 0, err
	}
	return windows.GetProcAddress(library, name)
}
