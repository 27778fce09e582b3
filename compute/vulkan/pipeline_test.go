package vulkan

import (
	"os"
	"testing"

	"winnow/shaders"
)

// Mesa's AMD driver can stand in for a card that is not there, and compile for it but run nothing.
func TestEveryShaderCompilesForAMD(t *testing.T) {
	if os.Getenv("RADV_FORCE_FAMILY") == "" {
		t.Skip("set RADV_FORCE_FAMILY, such as navi21, where Mesa's AMD driver is installed")
	}
	instance, err := NewInstance(func(message string) { t.Error(message) })
	if err != nil {
		t.Fatal(err)
	}
	defer instance.Close()
	for _, adapter := range instance.Adapters() {
		if adapter.Vendor == AMD {
			compileAll(t, adapter)
			return
		}
	}
	t.Fatal("Mesa's AMD driver lists no device")
}

func compileAll(t *testing.T, adapter *Adapter) {
	if adapter.Lacks != "" {
		t.Fatalf("%s lacks %s", adapter.Name, adapter.Lacks)
	}
	device, err := adapter.Open(nil)
	if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	for _, name := range shaders.Names() {
		module, err := shaders.Load(name)
		if err != nil {
			t.Fatal(err)
		}
		pipeline, err := device.Compile(module, nil)
		if err != nil {
			t.Fatalf("%s on %s: %v", name, adapter.Name, err)
		}
		pipeline.Close()
	}
}
