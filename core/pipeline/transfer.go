package pipeline

import (
	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/driver"
)

// Below these sizes, of a transfer and of each of its rows, staging is faster than the GPU reaching into
// the caller's pinned memory.
const directLeast, directRowLeast = 64 * array.KiB, 256

// Upload queues a dense row-major copy of a matrix to the start of a buffer. The matrix must not change until
// the lane has waited.
func (l *Lane) Upload(to device.Buffer, from array.Matrix) error {
	to = to.Slice(0, from.Bytes())
	rows, direct, err := l.direct(from)
	if err != nil {
		return err
	}
	if direct {
		l.queued = true
		return l.channel.stream.Upload(to.Address, rows)
	}
	return l.Send(to, from.DType, from.Rows, from.Cols, func(row, col int, piece array.Matrix) {
		array.Stream(piece, from.Block(row, col, piece.Rows, piece.Cols))
	})
}

// Send is Upload for data that is made on the way. It has fill write a dense rows x cols matrix, piece by piece, into
// the staging memory.
func (l *Lane) Send(to device.Buffer, dtype array.DType, rows, cols int, fill func(row, col int, piece array.Matrix)) error {
	l.queued = true
	pieces := shapeOf(dtype, rows, cols).Cut(slotBytes)
	for i := range pieces.Count {
		if err := l.Stopped(); err != nil {
			return err
		}
		piece, offset := pieces.At(i)
		slot := l.channel.nextSlot()
		if err := l.await(slot); err != nil {
			return err
		}
		row, col := pieces.Corner(i)
		fill(row, col, slot.holding(piece))
		if err := l.channel.stream.Upload(to.Slice(offset, piece.Bytes()).Address, slot.rows(piece)); err != nil {
			return err
		}
		if err := l.mark(slot); err != nil {
			return err
		}
	}
	return nil
}

// shapeOf returns a matrix without memory or strides, which is only a shape to cut.
func shapeOf(dtype array.DType, rows, cols int) array.Matrix {
	return array.Matrix{DType: dtype, Rows: rows, Cols: cols}
}

// Download fills a matrix from its dense row-major copy at the start of a buffer, and returns when the data
// has arrived. While one piece is copied out of the staging memory, the next crosses the bus.
// After a failure the matrix may hold anything.
func (l *Lane) Download(to array.Matrix, from device.Buffer) error {
	from = from.Slice(0, to.Bytes())
	rows, direct, err := l.direct(to)
	if err != nil || to.Bytes() == 0 {
		return err
	}
	l.queued = true
	if direct {
		if err := l.channel.stream.Download(rows, from.Address); err != nil {
			return err
		}
		return l.Wait()
	}
	pieces, slots := to.Cut(slotBytes), &l.channel.slots
	for fetched, copied := 0, 0; copied < pieces.Count; copied++ {
		for ; fetched < min(copied+len(slots), pieces.Count); fetched++ {
			piece, offset := pieces.At(fetched)
			slot := &slots[fetched%len(slots)]
			if err := l.channel.stream.Download(slot.rows(piece), from.From(offset).Address); err != nil {
				return err
			}
			if err := l.mark(slot); err != nil {
				return err
			}
		}
		slot := &slots[copied%len(slots)]
		if copied == 0 {
			if err := l.touchWhileWaiting(slot, pieces); err != nil {
				return err
			}
		}
		if err := l.await(slot); err != nil {
			return err
		}
		if err := l.Stopped(); err != nil {
			return err
		}
		piece, _ := pieces.At(copied)
		array.Stream(piece, slot.holding(piece))
	}
	l.idle()
	return nil
}

// touchWhileWaiting has the system supply the pages of a download until its first piece arrives. For a fresh
// array that is most of the host's work, and it needs no data.
func (l *Lane) touchWhileWaiting(first *slot, pieces array.Pieces) error {
	for i := range pieces.Count {
		if arrived, err := first.event.Happened(); arrived || err != nil {
			return err
		}
		piece, _ := pieces.At(i)
		piece.Touch()
	}
	return nil
}

// Fill queues setting every byte of a buffer.
func (l *Lane) Fill(to device.Buffer, value byte) error {
	l.queued = true
	return l.channel.stream.Fill(to.Address, value, to.Size)
}

// direct reports whether the GPU can reach a matrix where it lies, and describes it for that.
func (l *Lane) direct(m array.Matrix) (rows driver.Rows, ok bool, err error) {
	rows = driver.Rows{Base: m.Base, Count: m.Rows, Width: m.DType.Bytes(m.Cols), Pitch: m.RowStride}
	switch {
	case m.Bytes() < directLeast || !m.RowsContiguous():
		return rows, false, nil
	case m.Contiguous():
		rows.Count, rows.Width = 1, m.Bytes()
	case rows.Width < directRowLeast || rows.Pitch < rows.Width || rows.Pitch > l.GPU().MaxPitch:
		return rows, false, nil
	}
	ok, err = l.context.IsPinned(m.Base, array.Bytes(rows.Count-1)*rows.Pitch+rows.Width)
	return rows, ok, err
}

// mark notes that the transfer just queued uses the slot.
func (l *Lane) mark(s *slot) error {
	s.busy = true
	return l.channel.stream.Record(s.event)
}

// await returns when the slot's last transfer has ended. Launches are seen off first: that frees their share
// of the launch budget early, and pins a crash on the launch rather than on the copy behind it.
func (l *Lane) await(s *slot) error {
	if !s.busy {
		return nil
	}
	if err := l.waitForLaunches(); err != nil {
		return err
	}
	s.busy = false
	return l.waitFor(s.event)
}
