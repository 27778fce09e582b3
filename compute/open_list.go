package compute

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"winnow/compute/vulkan"
)

// Listing describes a device that could be chosen.
type Listing struct {
	Choice      string `json:"choice"`
	Name        string `json:"name"`
	Kind        string `json:"kind"` // discrete, integrated, virtual, software or cpu
	Driver      string `json:"driver,omitempty"`
	UUID        string `json:"uuid,omitempty"`
	MemoryBytes int64  `json:"memory_bytes,omitempty"`
	Default     bool   `json:"default"`            // auto takes it
	Unusable    string `json:"unusable,omitempty"` // why not
}

// List gives the Vulkan devices and then the CPU and, if auto would take the CPU, the reason.
func List() (listings []Listing, whyNoGPU string) {
	var best []*vulkan.Adapter
	instance, found, err := discover(nil)
	if err == nil {
		defer instance.Close()
		best, err = found.choose("auto")
	}
	if err != nil {
		whyNoGPU = err.Error()
	}
	for i, c := range found {
		listings = append(listings, Listing{
			Choice: fmt.Sprint("gpu:", i), Name: c.Name, Kind: c.Kind.String(), Driver: c.Driver, UUID: uuidText(c.UUID),
			MemoryBytes: c.HeapBytes, Default: err == nil && c.Adapter == best[0], Unusable: c.unusable,
		})
	}
	return append(listings, Listing{Choice: "cpu", Name: CPU().Info().Name, Kind: "cpu", Default: err != nil}), whyNoGPU
}

func uuidText(id [16]byte) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

type gpuCandidate struct {
	*vulkan.Adapter
	unusable string
}

// gpuCandidates are numbered as gpu:N.
type gpuCandidates []gpuCandidate

func discover(validate func(string)) (*vulkan.Instance, gpuCandidates, error) {
	instance, err := vulkan.NewInstance(validate)
	for _, missing := range []error{vulkan.ErrNoLoader, vulkan.ErrNoDriver} {
		if errors.Is(err, missing) {
			return nil, nil, fmt.Errorf("%w (%s)", missing, installHint())
		}
	}
	if err != nil {
		return nil, nil, err
	}
	return instance, vetAdapters(instance.Adapters(), os.LookupEnv), nil
}

func installHint() string {
	switch runtime.GOOS {
	case "darwin":
		return "a Mac needs MoltenVK and the Vulkan loader"
	case "windows":
		return "Vulkan comes with the card's driver"
	}
	return "besides its driver, a headless NVIDIA server needs libvulkan1 libegl1 libglvnd0 libopengl0 libgl1 libglx0 libgles2"
}

// vetAdapters orders adapters by kind and then as nvidia-smi does, and says which cannot be used.
func vetAdapters(adapters []*vulkan.Adapter, env environment) gpuCandidates {
	slices.SortStableFunc(adapters, func(a, b *vulkan.Adapter) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), slices.Compare(a.PCI[:], b.PCI[:]))
	})
	found := make(gpuCandidates, len(adapters))
	counts := map[uint32]int{} // by vendor
	for i, a := range adapters {
		// A card that has two drivers installed is listed twice, and counts once.
		if i == 0 || a.PCI == [4]uint32{} || a.PCI != adapters[i-1].PCI {
			counts[a.Vendor]++
		}
		found[i] = gpuCandidate{a, env.withholds(a, counts[a.Vendor]-1)}
		if a.Lacks != "" {
			found[i].unusable = "it lacks " + a.Lacks
		}
	}
	return found
}

// choose gives the adapters that suit a choice, best first, or the reason that none does.
func (found gpuCandidates) choose(choice string) ([]*vulkan.Adapter, error) {
	pool := slices.DeleteFunc(slices.Clone(found), func(c gpuCandidate) bool { return c.Kind == vulkan.Software })
	if number, numbered := gpuNumber(choice); numbered {
		if number >= len(found) {
			return nil, fmt.Errorf("there is no %s: winnow devices lists what there is", choice)
		}
		pool = found[number : number+1]
	} else if choice == "gpu" && len(pool) == 0 {
		pool = found
	}
	if len(pool) == 0 {
		return nil, fmt.Errorf("no GPU was found through Vulkan (%s)", installHint())
	}
	var usable []*vulkan.Adapter
	for _, c := range pool {
		if c.unusable == "" {
			usable = append(usable, c.Adapter)
		}
	}
	if len(usable) == 0 {
		return nil, fmt.Errorf("%s cannot be used: %s", pool[0].Name, pool[0].unusable)
	}
	slices.SortStableFunc(usable, func(a, b *vulkan.Adapter) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(b.HeapBytes>>30, a.HeapBytes>>30))
	})
	return usable, nil
}
