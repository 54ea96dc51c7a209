// Package cuda embeds the GPU kernels of this folder, one module for each .cu file, and has their launchers.
package cuda

//go:generate go run ./gen

import (
	"archive/zip"
	_ "embed" // for images
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"cuferry/core/status"
)

// images is a zip archive of <module>/sm_<capability>.cubin and <module>/compute_<capability>.ptx. The file in
// the source tree is empty: the build compiles the real one and lays it over that with go build -overlay.
//
//go:embed images.zip
var images string

// Module is the name of a .cu file without its ending.
type Module string

// Name returns the module's name.
func (m Module) Name() string { return string(m) }

// Image returns the best code for a compute capability.
func (m Module) Image(major, minor int) (string, error) {
	file, _, err := m.find(major, minor)
	if err != nil {
		return "", err
	}
	archive, _ := openImages() // find has opened it
	image, err := fs.ReadFile(archive, file)
	return string(image), err
}

// Target returns the compute capability, as in 86, for which the code that a card gets was compiled, or 0 if there is
// none. It decides which instructions the kernels have, and may be below the card's own.
func Target(major, minor int) int {
	key := [2]int{major, minor}
	if known, ok := targets.Load(key); ok {
		return known.(int)
	}
	_, capability, _ := Module("copy").find(major, minor) // all modules have the same targets
	targets.Store(key, capability)
	return capability
}

var targets sync.Map

var openImages = sync.OnceValues(func() (*zip.Reader, error) {
	return zip.NewReader(strings.NewReader(images), int64(len(images)))
})

// find prefers a cubin, which loads at once, and runs on its own major version from its minor upwards. PTX serves cards
// newer than the compiler, at the cost of compiling it.
func (m Module) find(major, minor int) (file string, capability int, err error) {
	archive, err := openImages()
	if err != nil {
		return "", 0, status.Errorf(status.Internal, "this copy of cuferry was built without its kernels. Build it with CMake.")
	}
	for _, form := range []struct {
		name   string
		oldest int
	}{{"%s/sm_%d.cubin", 10 * major}, {"%s/compute_%d.ptx", 0}} {
		for capability = 10*major + minor; capability >= form.oldest; capability-- {
			file = fmt.Sprintf(form.name, m, capability)
			if _, err := fs.Stat(archive, file); err == nil {
				return file, capability, nil
			}
		}
	}
	return "", 0, status.Errorf(status.CardTooOld, "this copy of cuferry has no kernels for compute capability %d.%d. "+
		"Rebuild it with that in CUFERRY_CUDA_ARCHITECTURES.", major, minor)
}
