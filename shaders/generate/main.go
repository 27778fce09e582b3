// Command generate compiles the named shaders of the current folder, or all of them, into spirv/.
// It needs glslang on the PATH.
package main

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
)

func main() {
	log.SetFlags(0)
	names := os.Args[1:]
	if len(names) == 0 {
		names, _ = filepath.Glob("*.comp") // the pattern is valid
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, name := range names {
		group.Go(func() error { return compile(strings.TrimSuffix(name, ".comp")) })
	}
	if err := group.Wait(); err != nil {
		log.Fatal(err)
	}
}

// compile replaces the SPIR-V in one step, so that a build never embeds half a file.
func compile(name string) error {
	target := filepath.Join("spirv", name+".spv")
	draft := target + ".tmp"
	glslang := exec.Command("glslang", "--quiet", "--target-env", "vulkan1.2", "-g0",
		"-P#extension GL_GOOGLE_include_directive : require", name+".comp", "-o", draft)
	glslang.Stdout, glslang.Stderr = os.Stderr, os.Stderr
	if err := glslang.Run(); err != nil {
		return err
	}
	return os.Rename(draft, target)
}
