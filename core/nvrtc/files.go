package nvrtc

import "runtime"

// layout is how a system names NVRTC's files, and where it keeps them.
type layout struct {
	names    []string // NVRTC 12 comes first: it serves older cards, and its output loads on older drivers
	builtins string   // a format for the major and minor version
	toolkits []string // besides those that the environment names
	folders  []string // within a toolkit
}

var system = map[string]layout{
	"linux": {
		names: []string{"libnvrtc.so.12", "libnvrtc.so.13"}, builtins: "libnvrtc-builtins.so.%d.%d",
		toolkits: []string{"/usr/local/cuda", "/opt/cuda"}, folders: []string{"lib64", "lib"},
	},
	"windows": {
		names: []string{"nvrtc64_120_0.dll", "nvrtc64_130_0.dll"}, builtins: "nvrtc-builtins64_%d%d.dll",
		folders: []string{"bin", "bin/x64"},
	},
}[runtime.GOOS]
