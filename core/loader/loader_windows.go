package loader

import (
	"fmt"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

var getProcAddress = windows.NewLazySystemDLL("kernel32.dll").NewProc("GetProcAddress")

// Open loads a library by its path, or by its bare name from the program's folder or the system's. It does not
// search the current folder, where anybody's download could pose as the driver.
func Open(file string) (Library, error) {
	flags := uintptr(windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
	if file != filepath.Base(file) {
		flags |= windows.LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR
		if whole, err := filepath.Abs(file); err == nil {
			file = whole
		}
	}
	handle, err := windows.LoadLibraryEx(file, 0, flags)
	if err != nil {
		return Library{}, fmt.Errorf("%s: %w", file, err)
	}
	return Library{Handle: unsafe.Add(nil, handle), Find: unsafe.Add(nil, getProcAddress.Addr())}, nil
}

// File returns the path that the library was loaded from.
func (l Library) File() string {
	path := make([]uint16, windows.MAX_LONG_PATH)
	length, _ := windows.GetModuleFileName(windows.Handle(l.Handle), &path[0], uint32(len(path)))
	return windows.UTF16ToString(path[:length])
}
