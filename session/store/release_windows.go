package store

// Release is left to Windows, which trims a process's mapped pages by itself.
func (*Mapping) Release() {}
