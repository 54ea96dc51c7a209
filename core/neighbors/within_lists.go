package neighbors

import (
	"errors"
	"unsafe"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/handle"
	"cuferry/core/host"
	"cuferry/core/pipeline"
	"cuferry/core/status"
)

// Lists is cuferry_neighbor_lists. Each array is a dense row, which has no memory if it is empty.
type Lists struct {
	Count                       int
	Distances, Indices, Offsets array.Matrix
}

// hostList is an array of some Lists in host memory.
type hostList struct{ host.Block }

func (l hostList) Close() { pipeline.ReturnBlock(l.Block) }

// allocate allocates all three arrays, or returns an error that says how large they would be. After an error, call Free.
func (l *Lists) allocate(queries, count int, dtype array.DType, space array.Space) (err error) {
	*l = Lists{count, array.Dense(nil, dtype, 1, count), array.Dense(nil, array.Int64, 1, count), array.Dense(nil, array.Int64, 1, queries+1)}
	if err := checkRoom(count, dtype, space, ""); err != nil {
		return err
	}
	for _, row := range l.arrays() {
		if row.Space = space; err == nil && row.Cols > 0 {
			row.Base, err = allocateList(row.Bytes(), space)
		}
	}
	return explainSize(err, count, dtype, "")
}

func listsBytes(count int, dtype array.DType) array.Bytes {
	return dtype.Bytes(count) + array.Int64.Bytes(count)
}

// checkRoom refuses lists that the host cannot spare the memory for, or that are larger than their GPU's memory. The
// qualifier goes before the count in the message, to say that the count is not exact.
func checkRoom(count int, dtype array.DType, space array.Space, qualifier string) (err error) {
	if size := listsBytes(count, dtype); !space.OnGPU() {
		err = host.CheckSize(size)
	} else if g := device.Known()[space.GPU()]; size > g.Memory {
		err = status.Errorf(status.OutOfGPUMemory, "%v has %v.", g, g.Memory)
	}
	return explainSize(err, count, dtype, qualifier)
}

func explainSize(err error, count int, dtype array.DType, qualifier string) error {
	if code := status.Of(err); code == status.OutOfHostMemory || code == status.OutOfGPUMemory {
		return &tooLarge{status.Errorf(code, "there are %s%d neighbours, whose lists take %v. Choose a smaller radius, search "+
			"for fewer queries at a time, or only count them. The cause: %v", qualifier, count, listsBytes(count, dtype), err)}
	}
	return err
}

// tooLarge is an error that no other plan or device would avoid.
type tooLarge struct{ error }

func (e *tooLarge) Unwrap() error { return e.error }

func isTooLarge(err error) bool {
	var refusal *tooLarge
	return errors.As(err, &refusal)
}

func (l *Lists) neighbours() []array.Batch {
	return []array.Batch{l.Distances.Batch(), l.Indices.Batch()}
}

func (l *Lists) arrays() [3]*array.Matrix {
	return [...]*array.Matrix{&l.Distances, &l.Indices, &l.Offsets}
}

func allocateList(size array.Bytes, space array.Space) (unsafe.Pointer, error) {
	if space.OnGPU() {
		address, err := device.Alloc(size, space.GPU())
		return unsafe.Add(nil, address), err
	}
	take := pipeline.TakeBlock
	if size < pipeline.LeastBlock { // a program may hold very many of these
		take = host.Map
	}
	block, err := take(size)
	if err == nil {
		handle.NewAt(handle.Handle(block.Base), hostList{block})
	}
	return block.Base, err
}

// Free frees all three arrays.
func (l *Lists) Free() {
	for _, row := range l.arrays() {
		_ = FreeList(uintptr(row.Base)) // this fails only for an address that is not a list's
	}
	*l = Lists{}
}

// FreeList is cuferry_free_list.
func FreeList(address uintptr) error {
	if address != 0 && !FreeHostList(address) && device.Free(address) != nil {
		return status.Errorf(status.BadArgument, "%#x is not an array of a cuferry_neighbor_lists, or was freed before.", address)
	}
	return nil
}

// FreeHostList frees an array if it is in host memory, which needs no driver, and reports whether it was.
func FreeHostList(address uintptr) bool { return handle.Destroy[hostList](handle.Handle(address)) }
