package shaders

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEverySourceIsEmbedded(t *testing.T) {
	sources, _ := filepath.Glob("*.comp")
	for i, source := range sources {
		sources[i] = strings.TrimSuffix(source, ".comp")
	}
	if !slices.Equal(sources, Names()) {
		t.Fatalf("sources %v, embedded %v: run go generate", sources, Names())
	}
}

func TestSpecializedAgreesWithTheSource(t *testing.T) {
	for _, name := range Names() {
		module, err := Load(name)
		if err != nil {
			t.Fatal(err)
		}
		source, err := os.ReadFile(name + ".comp")
		if err != nil {
			t.Fatal(err)
		}
		text := string(source)
		declares := strings.Contains(text, "constant_id")
		includesMore := strings.Count(text, "#include") > 1
		if declares != module.Specialized() && (declares || !includesMore) {
			t.Errorf("%s: Specialized() = %v", name, module.Specialized())
		}
	}
}

func TestUnknownShaderIsAnError(t *testing.T) {
	if _, err := Load("absent"); err == nil {
		t.Fatal("loaded a shader that does not exist")
	}
}
