package vulkan

import (
	"runtime"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// Instance is a connection to the installed drivers.
type Instance struct {
	handle    handle
	messenger handle
	vk        struct {
		DestroyInstance,
		EnumeratePhysicalDevices,
		EnumerateDeviceExtensionProperties,
		GetPhysicalDeviceProperties2,
		GetPhysicalDeviceMemoryProperties,
		GetPhysicalDeviceQueueFamilyProperties,
		CreateDevice,
		GetDeviceProcAddr,
		CreateDebugUtilsMessengerEXT,
		DestroyDebugUtilsMessengerEXT function
	}
}

// NewInstance loads Vulkan. If validate is not nil, everything runs under the validation layer,
// whose warnings and errors it receives, from any goroutine.
func NewInstance(validate func(message string)) (*Instance, error) {
	lookup, err := loader()
	if err != nil {
		return nil, err
	}
	var global struct{ CreateInstance function }
	resolve(&global, lookup, 0)

	info := instanceCreateInfo{
		header:      header{kind: typeInstanceCreateInfo},
		application: &applicationInfo{header: header{kind: typeApplicationInfo}, name: cString("winnow"), apiVersion: version12},
	}
	var extensions []*byte
	if runtime.GOOS == "darwin" { // MoltenVK is listed only on request
		const enumeratePortability = 0x1
		info.flags = enumeratePortability
		extensions = append(extensions, cString("VK_KHR_portability_enumeration"))
	}
	if validate != nil {
		info.layers = arrayOf(cString("VK_LAYER_KHRONOS_validation"))
		extensions = append(extensions, cString("VK_EXT_debug_utils"))
	}
	info.extensions = arrayOf(extensions...)

	in := &Instance{}
	if err := check("starting Vulkan", global.CreateInstance.call(
		uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&in.handle)))); err != nil {
		return nil, err
	}
	resolve(&in.vk, lookup, in.handle)
	if validate != nil {
		if err := in.listen(validate); err != nil {
			in.Close()
			return nil, err
		}
	}
	return in, nil
}

// Close ends the connection. Close its devices first.
func (in *Instance) Close() {
	if in.messenger != 0 {
		in.vk.DestroyDebugUtilsMessengerEXT.call(in.handle, in.messenger, 0)
	}
	listeners.Delete(in.handle)
	in.vk.DestroyInstance.call(in.handle, 0)
}

// listeners maps an instance's handle to its func(string).
var listeners sync.Map

// messageCallback is made once, because callbacks are never freed.
var messageCallback = sync.OnceValue(func() uintptr {
	return purego.NewCallback(func(_, _ uintptr, data *debugUtilsMessengerCallbackData, instance handle) uintptr {
		if listener, ok := listeners.Load(instance); ok {
			listener.(func(string))(goString(data.message))
		}
		return 0
	})
})

func (in *Instance) listen(listener func(string)) error {
	const warningsAndErrors, validationAndPerformance = 0x1100, 0x6
	listeners.Store(in.handle, listener)
	info := debugUtilsMessengerCreateInfo{
		header:     header{kind: typeDebugMessenger},
		severities: warningsAndErrors,
		types:      validationAndPerformance,
		callback:   messageCallback(),
		user:       in.handle,
	}
	return check("listening to the validation layer", in.vk.CreateDebugUtilsMessengerEXT.call(
		in.handle, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&in.messenger))))
}
