// Package shaders embeds the SPIR-V that go generate compiles from the GLSL in this folder.
package shaders

import (
	"embed"
	"encoding/binary"
	"fmt"
	"strings"
)

//go:generate go run ./generate

//go:embed spirv/*.spv
var compiled embed.FS

// Module is a SPIR-V module, in words.
type Module []uint32

// Names lists the shaders, sorted.
func Names() []string {
	entries, _ := compiled.ReadDir("spirv") // embedded, so it exists
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".spv")
	}
	return names
}

// Load returns the compiled form of <name>.comp.
func Load(name string) (Module, error) {
	data, err := compiled.ReadFile("spirv/" + name + ".spv")
	if err != nil {
		return nil, fmt.Errorf("shader %s is not compiled: %w", name, err)
	}
	module := make(Module, len(data)/4)
	_, err = binary.Decode(data, binary.LittleEndian, []uint32(module))
	return module, err
}

// Specialized reports whether the module has specialization constants.
func (m Module) Specialized() bool {
	const headerWords, opDecorate, specID = 5, 71, 1
	for at := headerWords; at < len(m); at += int(m[at] >> 16) {
		if m[at]&0xffff == opDecorate && m[at+2] == specID {
			return true
		}
	}
	return false
}
