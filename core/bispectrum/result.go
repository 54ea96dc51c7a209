package bispectrum

import (
	"unsafe"

	"cuferry/core/array"
)

// result is the caller's output. The rows of a stack are counted on from one window to the next.
type result struct {
	first        array.Matrix // the first window's result, or the only one
	windowStride array.Bytes
}

// eachPart visits some rows as few matrices, and tells how many of those rows lie before each.
func (r result) eachPart(rows span, visit func(part array.Matrix, before int) error) error {
	bins := r.first.Rows
	seamless := r.windowStride == array.Bytes(bins)*r.first.RowStride
	for done := 0; done < rows.count; {
		window, top := (rows.first+done)/bins, (rows.first+done)%bins
		part := r.first
		part.Base = unsafe.Add(part.Base, array.Bytes(window)*r.windowStride+array.Bytes(top)*part.RowStride)
		if part.Rows = rows.count - done; !seamless {
			part.Rows = min(part.Rows, bins-top)
		}
		if err := visit(part, done); err != nil {
			return err
		}
		done += part.Rows
	}
	return nil
}
