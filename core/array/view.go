package array

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"cuferry/core/status"
)

// MaxDims is CUFERRY_MAX_LONG_DIMS.
const MaxDims = 64

// Order is a cuferry_order.
type Order int32

// The orders, numbered as in cuferry.h.
const (
	RowMajor Order = iota
	ColumnMajor
	Strided
)

// Layout is an array as the caller describes it, not yet checked.
type Layout struct {
	DType   DType
	Order   Order
	Shape   []int
	Strides []Bytes // read only when Order is Strided
	Space   Space
	Stream  uintptr
}

// View is a checked description of one of the caller's arrays: no offset into it can overflow.
type View struct {
	Name    string         // the argument's name, for messages
	Base    unsafe.Pointer // element [0, 0, ...]; nil when the array is empty
	DType   DType
	Shape   []int
	Strides []Bytes
	Space
	// Stream, unless 0, is a CUDA stream of the caller's that may still have work on the array.
	Stream uintptr
}

// lowestAddress ends the page that is never mapped. Go's runtime aborts on finding a pointer into it.
const lowestAddress = 4096

// Pointer turns an address from the host into a pointer, refusing those that cannot be one. Its messages take copies
// of the name, which therefore need not be on the heap.
func Pointer(name string, address uintptr) (unsafe.Pointer, error) {
	if address == 0 {
		return nil, status.Errorf(status.BadArgument, "%s is NULL.", strings.Clone(name))
	}
	if address < lowestAddress || address > uintptr(maxBytes) {
		return nil, status.Errorf(status.BadArgument, "%s (%#x) is not a valid pointer.", strings.Clone(name), address)
	}
	return unsafe.Add(nil, address), nil
}

// Describe checks a layout, and returns a view of it that has no memory.
func Describe(name string, layout Layout) (View, error) {
	if !layout.DType.Valid() {
		return View{}, status.Errorf(status.BadType, "%s has the unknown %v.", name, layout.DType)
	}
	view := View{name, nil, layout.DType, layout.Shape, make([]Bytes, len(layout.Shape)), layout.Space, layout.Stream}
	if err := view.setStrides(layout); err != nil {
		return View{}, err
	}
	return view, nil
}

// NewView checks an address and its layout.
func NewView(name string, address uintptr, layout Layout) (View, error) {
	view, err := Describe(name, layout)
	if err != nil {
		return View{}, err
	}
	if view.Len() == 0 {
		return view, nil
	}
	base, err := Pointer(name, address)
	if err != nil {
		return View{}, err
	}
	below, above := view.reach()
	if Bytes(address)-below < lowestAddress || Bytes(address)+above > maxBytes {
		return View{}, status.Errorf(status.BadArgument, "%s (%s at %#x) runs off the end of the address space.",
			name, view.Dims(), address)
	}
	view.Base = base
	return view, view.checkAlignment()
}

// checkAlignment refuses an array on a GPU whose numbers kernels could not read.
func (v View) checkAlignment() error {
	offsets := Bytes(uintptr(v.Base))
	for _, stride := range v.Strides {
		offsets |= stride
	}
	if size := v.DType.Real().Size(); v.OnGPU() && offsets%size != 0 {
		return status.Errorf(status.BadArgument, "%s is %v in GPU memory, so its pointer and strides must be multiples of "+
			"%d bytes. Copy it to an array of its own.", v.Name, v.DType, int(size))
	}
	return nil
}

func (v *View) setStrides(layout Layout) error {
	if layout.Order < RowMajor || layout.Order > Strided {
		return status.Errorf(status.BadArgument, "%s has the unknown order %d. Choose a cuferry_order.", v.Name, layout.Order)
	}
	dense := v.DType.Size()
	for i := range v.Shape {
		axis := len(v.Shape) - 1 - i
		if layout.Order == ColumnMajor {
			axis = i
		}
		length := v.Shape[axis]
		if length < 0 {
			return status.Errorf(status.BadArgument, "%s has a negative size: %s.", v.Name, v.Dims())
		}
		v.Strides[axis] = dense
		// The stride of an axis of one element is never used, and hosts leave anything there.
		if layout.Order == Strided && length > 1 {
			v.Strides[axis] = layout.Strides[axis]
		}
		var fits bool
		dense, fits = dense.Times(max(length, 1))
		if _, reachable := abs(v.Strides[axis]).Times(length); !fits || !reachable {
			return status.Errorf(status.BadArgument, "%s is too large to address: %s of %v.", v.Name, v.Dims(), v.DType)
		}
	}
	return nil
}

// Len returns the number of elements.
func (v View) Len() int {
	elements := 1
	for _, length := range v.Shape {
		elements *= length
	}
	return elements
}

// Bytes returns the size of the elements, gaps aside.
func (v View) Bytes() Bytes { return v.DType.Bytes(v.Len()) }

// Extent returns the lowest address of a view that is not empty, and the distance to the end of its
// highest element.
func (v View) Extent() (unsafe.Pointer, Bytes) {
	below, above := v.reach()
	return unsafe.Add(v.Base, -below), below + above
}

func (v View) reach() (below, above Bytes) {
	above = v.DType.Size()
	for axis, length := range v.Shape {
		if span := v.Strides[axis] * Bytes(length-1); span < 0 {
			below -= span
		} else {
			above += span
		}
	}
	return below, above
}

// Dims spells the shape, as in "3 x 4".
func (v View) Dims() string {
	if len(v.Shape) == 0 {
		return "a scalar"
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(v.Shape), "[]"), " ", " x ")
}

// CheckShape refuses an output whose shape is not that of the result.
func (v View) CheckShape(shape ...int) error {
	if slices.Equal(v.Shape, shape) {
		return nil
	}
	var rank string
	if len(v.Shape) != len(shape) {
		rank = fmt.Sprintf(" So %s must have %s.", v.Name, status.Count(len(shape), "dimension", "dimensions"))
	}
	return status.BadArgumentf("%s is %s, but the result is %s.%s", v.Name, v.Dims(), View{Shape: shape}.Dims(), rank)
}

// Matrix returns a view of two axes as a Matrix, and a view of one axis as a single row. Others need Batch.
func (v View) Matrix() Matrix {
	switch len(v.Shape) {
	case 1:
		return Matrix{v.Base, v.DType, v.Space, 1, v.Shape[0], 0, v.Strides[0]}
	case 2:
		return Matrix{v.Base, v.DType, v.Space, v.Shape[0], v.Shape[1], v.Strides[0], v.Strides[1]}
	default:
		panic(fmt.Sprintf("%s, which is %s, was taken for a matrix", v.Name, v.Dims()))
	}
}

// View returns the same elements as a view of two axes.
func (m Matrix) View(name string) View {
	return View{name, m.Base, m.DType, []int{m.Rows, m.Cols}, []Bytes{m.RowStride, m.ColStride}, m.Space, 0}
}

// Axis checks the number of an axis, which counts from the end if it is negative, and returns it counted from 0.
func (v View) Axis(axis int) (int, error) {
	if dims := len(v.Shape); axis < -dims || axis >= dims {
		return 0, status.Errorf(status.BadArgument, "axis is %d, but %s has %s.", axis, v.Name, status.Count(dims, "dimension", "dimensions"))
	}
	return (axis + len(v.Shape)) % len(v.Shape), nil
}

// Along returns the same elements with one axis moved to the end.
func (v View) Along(axis int) View {
	if axis < len(v.Shape)-1 {
		v.Shape = slices.Concat(v.Shape[:axis], v.Shape[axis+1:], v.Shape[axis:axis+1])
		v.Strides = slices.Concat(v.Strides[:axis], v.Strides[axis+1:], v.Strides[axis:axis+1])
	}
	return v
}

// T returns the same elements with the axes in reverse order.
func (v View) T() View {
	v.Shape, v.Strides = slices.Clone(v.Shape), slices.Clone(v.Strides)
	slices.Reverse(v.Shape)
	slices.Reverse(v.Strides)
	return v
}

// Slice returns count elements along an axis, from the first given.
func (v View) Slice(axis, first, count int) View {
	v.Shape = slices.Clone(v.Shape)
	if v.Shape[axis] = count; v.Len() > 0 {
		v.Base = unsafe.Add(v.Base, Bytes(first)*v.Strides[axis])
	}
	return v
}

// Result describes an output of that type and shape, which has no memory yet. It lies where the first of the inputs
// that is on a GPU does, if any is.
func Result(dtype DType, shape []int, inputs ...View) View {
	result := View{Name: "the result", DType: dtype, Shape: shape}
	for _, in := range inputs {
		result.Space = cmp.Or(result.Space, in.Space)
	}
	return result
}

func abs(b Bytes) Bytes { return max(b, -b) }
