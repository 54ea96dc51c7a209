package array

import (
	"fmt"
	"strings"
	"unsafe"

	"cuferry/core/status"
)

// MaxDims is CUFERRY_MAX_DIMS.
const MaxDims = 4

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
}

// View is a checked description of one of the caller's arrays: no offset into it can overflow.
type View struct {
	Name    string         // the argument's name, for messages
	Base    unsafe.Pointer // element [0, 0, ...]; nil when the array is empty
	DType   DType
	Shape   []int
	Strides []Bytes
}

// lowestAddress ends the page that is never mapped. Go's runtime aborts on finding a pointer into it.
const lowestAddress = 4096

// Pointer turns an address from the host into a pointer, refusing those that cannot be one.
func Pointer(name string, address uintptr) (unsafe.Pointer, error) {
	if address == 0 {
		return nil, status.Errorf(status.BadArgument, "%s is NULL.", name)
	}
	if address < lowestAddress || address > uintptr(maxBytes) {
		return nil, status.Errorf(status.BadArgument, "%s (%#x) is not a valid pointer.", name, address)
	}
	return unsafe.Add(nil, address), nil
}

// NewView checks an address and its layout.
func NewView(name string, address uintptr, layout Layout) (View, error) {
	if !layout.DType.Valid() {
		return View{}, status.Errorf(status.BadType, "%s has the unknown %v.", name, layout.DType)
	}
	view := View{Name: name, DType: layout.DType, Shape: layout.Shape, Strides: make([]Bytes, len(layout.Shape))}
	if err := view.setStrides(layout); err != nil {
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
	return view, nil
}

func (v *View) setStrides(layout Layout) error {
	if layout.Order < RowMajor || layout.Order > Strided {
		return status.Errorf(status.BadArgument, "%s has the unknown order %d.", v.Name, layout.Order)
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

// Matrix returns a view of two axes as a Matrix, and a view of one axis as a single row.
func (v View) Matrix() Matrix {
	if len(v.Shape) == 1 {
		return Matrix{Base: v.Base, DType: v.DType, Rows: 1, Cols: v.Shape[0], ColStride: v.Strides[0]}
	}
	return Matrix{
		Base: v.Base, DType: v.DType, Rows: v.Shape[0], Cols: v.Shape[1],
		RowStride: v.Strides[0], ColStride: v.Strides[1],
	}
}

func abs(b Bytes) Bytes { return max(b, -b) }
