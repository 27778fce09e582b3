package compute

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"winnow/compute/vulkan"
)

func TestChoosingAnAdapter(t *testing.T) {
	card := func(name string, kind vulkan.Kind, vendor, bus uint32, gigabytes int64) *vulkan.Adapter {
		return &vulkan.Adapter{
			Name: name, Kind: kind, Vendor: vendor, HeapBytes: gigabytes << 30,
			PCI: [4]uint32{0, bus}, UUID: [16]byte{0xab, byte(bus)},
		}
	}
	software, laptop := card("software", vulkan.Software, 0x10005, 0, 64), card("laptop", vulkan.Integrated, vulkan.Intel, 0, 32)
	small, large := card("small", vulkan.Discrete, vulkan.NVIDIA, 1, 8), card("large", vulkan.Discrete, vulkan.NVIDIA, 2, 24)
	radeon, old := card("radeon", vulkan.Discrete, vulkan.AMD, 3, 16), card("old", vulkan.Discrete, vulkan.AMD, 4, 4)
	old.Lacks = "Vulkan 1.2"
	type machine = []*vulkan.Adapter
	server := machine{software, large, small}

	for _, c := range []struct {
		machine           machine
		choice, env, want string // want is a name, or part of an error
	}{
		{machine{software, laptop, large, small}, "auto", "", "large"},
		{machine{software, laptop}, "auto", "", "laptop"},
		{machine{software}, "auto", "", "no GPU was found"},
		{machine{software}, "gpu", "", "software"},
		{nil, "gpu", "", "no GPU was found"},
		{machine{old, software}, "gpu", "", "it lacks Vulkan 1.2"},
		{server, "gpu:0", "", "small"},
		{server, "gpu:2", "", "software"},
		{server, "gpu:3", "", "there is no gpu:3"},
		{server, "auto", "CUDA_VISIBLE_DEVICES=0", "small"},
		{server, "auto", "CUDA_VISIBLE_DEVICES=0,1", "large"},
		{server, "auto", "CUDA_VISIBLE_DEVICES=0,-1,1", "small"},
		{server, "auto", "CUDA_VISIBLE_DEVICES=GPU-AB01", "small"},
		{server, "auto", "CUDA_VISIBLE_DEVICES=GPU-ff,GPU-ab010000-0000-0000-0000-000000000000", "small"},
		{server, "gpu", "CUDA_VISIBLE_DEVICES=", "leaves it out"},
		{server, "auto", "CUDA_VISIBLE_DEVICES=NoDevFiles", "leaves it out"},
		{server, "auto", "CUDA_VISIBLE_DEVICES=MIG-ab01", "MIG"},
		{server, "gpu:1", "CUDA_VISIBLE_DEVICES=0", "leaves it out"},
		{server, "auto", "SLURM_JOB_ID=7", "given no GPU"},
		{server, "auto", "SLURM_JOB_ID=7 SLURM_JOB_GPUS=3 CUDA_VISIBLE_DEVICES=0", "small"},
		{machine{large, radeon}, "auto", "CUDA_VISIBLE_DEVICES= ROCR_VISIBLE_DEVICES=0", "radeon"},
		{machine{radeon, card("again", vulkan.Discrete, vulkan.AMD, 3, 16), card("other", vulkan.Discrete, vulkan.AMD, 5, 8)}, "auto", "ROCR_VISIBLE_DEVICES=1", "other"},
		{machine{laptop}, "auto", "ZE_AFFINITY_MASK=0.1", "laptop"},
		{machine{small, radeon}, "auto", "ROCR_VISIBLE_DEVICES=1", "small"},
	} {
		env := func(name string) (string, bool) {
			for setting := range strings.FieldsSeq(c.env) {
				if value, ok := strings.CutPrefix(setting, name+"="); ok {
					return value, true
				}
			}
			return "", false
		}
		adapters, err := vetAdapters(slices.Clone(c.machine), env).choose(c.choice)
		if err == nil && adapters[0].Name != c.want || err != nil && (!strings.Contains(err.Error(), c.want) || strings.HasPrefix(err.Error(), c.want+" cannot")) {
			t.Errorf("%s with %q: got %v, %v; want %s", c.choice, c.env, adapters, err, c.want)
		}
	}
}

func TestUnknownChoicesAreRefused(t *testing.T) {
	for _, choice := range []string{"cuda", "gpu:", "gpu:-1", "gpu:one", "0", "cpu:0"} {
		if _, _, err := Open(Options{Choice: choice}); err == nil || !strings.Contains(err.Error(), "gpu:N") {
			t.Errorf("%q gave %v", choice, err)
		}
	}
}

func TestDriverFailuresAreRecoverable(t *testing.T) {
	for cause, want := range map[error]error{vulkan.ErrDeviceLost: ErrDeviceLost, vulkan.ErrOutOfMemory: ErrOutOfMemory} {
		if err := gpuError(fmt.Errorf("running: %w", cause)); !errors.Is(err, want) {
			t.Errorf("%v is not %v", err, want)
		}
	}
}

func TestGapsNeverOverlapAndRejoin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const size = 64
		gaps := gapList{{0, size}}
		var taken []gap
		var owned [size]bool
		for range 40 {
			if len(gaps) > 0 && (len(taken) == 0 || rapid.Bool().Draw(t, "take")) {
				i := rapid.IntRange(0, len(gaps)-1).Draw(t, "gap")
				n := rapid.Int64Range(1, gaps[i].size).Draw(t, "size")
				g := gap{gaps.cut(i, n), n}
				for at := g.offset; at < g.offset+n; at++ {
					if owned[at] {
						t.Fatalf("byte %d was given out twice", at)
					}
					owned[at] = true
				}
				taken = append(taken, g)
				continue
			}
			i := rapid.IntRange(0, len(taken)-1).Draw(t, "lease")
			gaps.add(taken[i])
			clear(owned[taken[i].offset:][:taken[i].size])
			taken = slices.Delete(taken, i, i+1)
		}
		for _, g := range taken {
			gaps.add(g)
		}
		if !slices.Equal(gaps, gapList{{0, size}}) {
			t.Fatalf("left with %v", gaps)
		}
	})
}
