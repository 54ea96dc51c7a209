package host

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"cuferry/core/array"
	"cuferry/core/status"
)

// Linux grants memory that it does not have and kills the process when the pages are touched, so large
// needs are compared with what is left beforehand. Smaller ones are not worth the files that this reads.
const checkFrom = 64 * array.MiB

const unlimited array.Bytes = math.MaxInt64 / 4

// system holds /proc and /sys.
var system = os.DirFS("/")

// CheckRoom refuses an output whose pages the host could not supply as they are written.
func CheckRoom(out array.View) error {
	if out.Bytes() < checkFrom {
		return nil
	}
	room := available(system)
	bottom, size := out.Extent()
	if out.Bytes() <= room || fileBacked(system, uintptr(bottom)) {
		return nil
	}
	if need := min(out.Bytes(), absent(bottom, size)); need > room {
		return status.Errorf(status.OutOfHostMemory, "%s needs %v of host memory, and %v is available. "+
			"Work in parts, or write into a memory-mapped file.", out.Name, need, room)
	}
	return nil
}

func admit(size array.Bytes) error {
	if size < checkFrom {
		return nil
	}
	if room := available(system); size > room {
		return status.Errorf(status.OutOfHostMemory, "the job needs %v more of host memory, and %v is available. "+
			"Free some, or work in parts.", size, room)
	}
	return nil
}

// ThreadRoom returns how many of the wanted threads the address-space limit leaves room for. Go's runtime
// ends the process when it cannot start one.
func ThreadRoom(wanted int) (int, error) {
	var space, stack unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &space) != nil || space.Cur == unix.RLIM_INFINITY {
		return wanted, nil
	}
	const heap = 64 * array.MiB // what Go's heap, and the C heap of each new thread, reserve at a time
	each := heap + 8*array.MiB
	if unix.Getrlimit(unix.RLIMIT_STACK, &stack) == nil && stack.Cur < uint64(array.GiB) {
		each = heap + array.Bytes(stack.Cur)
	}
	for threads := wanted; threads > 0; threads /= 2 {
		need := array.Bytes(threads+1)*each + heap
		if trial, err := unix.Mmap(-1, 0, int(need), unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON); err == nil {
			return threads, unix.Munmap(trial)
		}
	}
	return 0, status.Errorf(status.OutOfHostMemory, "a worker thread needs %v of address space, more than the "+
		"limit of %v leaves. Raise it (ulimit -v).", 2*each+heap, array.Bytes(space.Cur))
}

// available returns how much more memory the process can touch, within the machine and its control groups.
func available(root fs.FS) array.Bytes {
	meminfo := read(root, "proc/meminfo")
	swap := field(meminfo, "SwapFree:", 0) * array.KiB
	room := field(meminfo, "MemAvailable:", unlimited/array.KiB)*array.KiB + swap
	for line := range strings.Lines(read(root, "proc/self/cgroup")) {
		parts := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(parts) < 3 {
			continue
		}
		for group := path.Clean("/" + parts[2]); ; group = path.Dir(group) {
			room = min(room, groupRoom(root, parts[1], group, swap))
			if group == "/" {
				break
			}
		}
	}
	return max(room, 0)
}

// groupRoom reads one control group: version 2 has no controller name. File pages count as free, since the
// system drops them before it kills.
func groupRoom(root fs.FS, controller, group string, swap array.Bytes) array.Bytes {
	file := func(name string) string { return read(root, path.Join("sys/fs/cgroup", controller, group, name)) }
	left := func(limitFile, usageFile string) array.Bytes {
		if limit := field(file(limitFile), "", unlimited); limit < unlimited {
			return limit - field(file(usageFile), "", 0)
		}
		return unlimited
	}
	var room array.Bytes
	var prefix string
	switch controller {
	case "":
		room = left("memory.max", "memory.current") + min(swap, left("memory.swap.max", "memory.swap.current"))
	case "memory":
		prefix = "total_"
		room = min(left("memory.limit_in_bytes", "memory.usage_in_bytes")+swap,
			left("memory.memsw.limit_in_bytes", "memory.memsw.usage_in_bytes"))
	default:
		return unlimited
	}
	if room < unlimited {
		stat := file("memory.stat")
		room += field(stat, prefix+"inactive_file ", 0) + field(stat, prefix+"active_file ", 0)
	}
	return room
}

// read returns "" for a file that cannot be read, which then sets no limit.
func read(root fs.FS, name string) string {
	text, _ := fs.ReadFile(root, name)
	return string(text)
}

// field returns the number that follows label at the start of a line.
func field(text, label string, missing array.Bytes) array.Bytes {
	for line := range strings.Lines(text) {
		if rest, found := strings.CutPrefix(line, label); found {
			digits, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
			if value, err := strconv.ParseInt(digits, 10, 64); err == nil {
				return min(array.Bytes(value), unlimited)
			}
		}
	}
	return missing
}

// fileBacked reports whether the address is in a shared mapping of a file, whose pages go to disk.
func fileBacked(root fs.FS, address uintptr) bool {
	for line := range strings.Lines(read(root, "proc/self/maps")) {
		var start, end uintptr
		var access string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &start, &end, &access); err == nil && start <= address && address < end {
			return strings.HasSuffix(access, "s") && !strings.Contains(line, " /dev/")
		}
	}
	return false
}

// absent returns how much of a range has no page behind it yet.
func absent(base unsafe.Pointer, size array.Bytes) (missing array.Bytes) {
	start, length := pages(base, size)
	flags := make([]byte, 1<<16)
	step := uintptr(len(flags)) * uintptr(pageSize)
	for done := uintptr(0); done < length; done += step {
		part := min(step, length-done)
		if _, _, errno := unix.Syscall(unix.SYS_MINCORE, start+done, part, uintptr(unsafe.Pointer(&flags[0]))); errno != 0 {
			continue // a gap in a strided view
		}
		for _, flag := range flags[:array.CeilDiv(array.Bytes(part), pageSize)] {
			missing += array.Bytes(^flag&1) * pageSize
		}
	}
	return missing
}
