// Package cuda embeds the GPU kernels of this folder, one module for each .cu file.
package cuda

import (
	"archive/zip"
	_ "embed" // for images
	"fmt"
	"io/fs"
	"strings"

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

// Image returns the best code for a compute capability. A cubin loads at once, and runs on its own major
// version from its minor upwards; PTX serves cards newer than the compiler, at the cost of compiling it.
func (m Module) Image(major, minor int) (string, error) {
	archive, err := zip.NewReader(strings.NewReader(images), int64(len(images)))
	if err != nil {
		return "", status.Errorf(status.Internal, "this copy of cuferry was built without its kernels. Build it with CMake.")
	}
	for _, form := range []struct {
		name   string
		oldest int
	}{{"%s/sm_%d.cubin", 10 * major}, {"%s/compute_%d.ptx", 0}} {
		for capability := 10*major + minor; capability >= form.oldest; capability-- {
			if image, err := fs.ReadFile(archive, fmt.Sprintf(form.name, m, capability)); err == nil {
				return string(image), nil
			}
		}
	}
	return "", status.Errorf(status.CardTooOld, "this copy of cuferry has no kernels for compute capability %d.%d. "+
		"Rebuild it with that in CUFERRY_CUDA_ARCHITECTURES.", major, minor)
}
