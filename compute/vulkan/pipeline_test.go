package vulkan

import (
	"os"
	"testing"

	"winnow/shaders"
)

// The validation layer holds shaders only to the limits of the device at hand.
func TestShadersAskNoMoreThanEveryAdapterHas(t *testing.T) {
	const headerWords, opExecutionMode, localSize, opCapability, shader = 5, 16, 17, 17, 1
	for _, name := range shaders.Names() {
		module, err := shaders.Load(name)
		if err != nil {
			t.Fatal(err)
		}
		for at := headerWords; at < len(module); at += int(module[at] >> 16) {
			switch op, operands := module[at]&0xffff, module[at+1:]; {
			case op == opCapability && operands[0] != shader:
				t.Errorf("%s needs SPIR-V capability %d", name, operands[0])
			case op == opExecutionMode && operands[1] == localSize && operands[2]*operands[3]*operands[4] > groupInvocations:
				t.Errorf("%s has workgroups of %v", name, operands[2:5])
			}
		}
	}
}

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
