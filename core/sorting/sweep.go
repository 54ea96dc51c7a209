package sorting

import (
	"math/bits"
	"slices"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/pipeline"
	"cuferry/kernels/cuda"
)

// sorter sorts a block in GPU memory, with a sweep for each byte of the keys that varies. If the block has several lines,
// its rows carry tags, and further sweeps by the lines' numbers in those bring each line together again.
type sorter struct {
	rows, length int
	keyType      array.DType
	order        cuda.SortOrder
	// columns is those of the table, and then the tags if there are any.
	columns []sweptColumn
	// positions, unless nil, is the column that has no input.
	positions, tags *sweptColumn
	firstPosition   int
	// positionBits is the low bits of a tag.
	positionBits int
	counters     counters
	padded       bool
}

// sweptColumn goes to and fro between two sides. It may start elsewhere, in the caller's input. Then the first sweep
// chooses its side so that the last ends on side 1, which may be the caller's output.
type sweptColumn struct {
	at    device.Buffer
	sides [2]device.Buffer
	// size is that of an element on the way, and sortedSize at the end.
	size, sortedSize array.Bytes
	wanted           bool
}

func (c sweptColumn) spare() device.Buffer {
	if c.at.Address == c.sides[0].Address {
		return c.sides[1]
	}
	return c.sides[0]
}

// advance moves the column on by a sweep after which that many are left, and describes the move.
func (c *sweptColumn) advance(left int) cuda.SortPayload {
	from, to := c.at, c.spare()
	if left%2 == 0 && from.Address != c.sides[1].Address {
		to = c.sides[1]
	}
	c.at = to
	return cuda.SortPayload{From: from, To: to, Size: int(c.size)}
}

// newSorter prepares to sort a block into another. Without that other, all columns stay in the lane's buffer.
func (j gpuJob) newSorter(l *pipeline.Lane, from, to table) *sorter {
	work := j.work.On(l)
	s := &sorter{
		rows: from.rows(), length: from.length(), keyType: from[0].DType, firstPosition: from[0].firstPosition,
		order:   cuda.SortOrder{Flip: j.order.Flip, Mask: j.order.Mask, NaN: j.order.NaN},
		columns: make([]sweptColumn, len(from), len(from)+1), counters: j.countersIn(work, from.rows()), padded: j.padded(),
	}
	if !j.order.Float {
		s.keyType = [...]array.DType{1: array.Int8, 2: array.Int16, 4: array.Int32, 8: array.Int64}[from[0].size()]
	}
	for i, in := range from {
		c := &s.columns[i]
		*c = sweptColumn{sides: j.sidesIn(work, i), size: in.size(), sortedSize: in.size(), wanted: to == nil || to[i].stored}
		if c.sides[1].Size == 0 {
			c.sides[1] = pipeline.Address(to[i].Batch)
		}
		switch {
		case in.stored:
			c.at = l.Output(in.Batch, c.sides[0])
		case i > 0:
			s.positions, c.size = c, j.positionSize()
		}
	}
	if from.lines() > 1 {
		sides, size := j.sidesIn(work, len(from)), array.Uint32.Size()
		s.columns = append(s.columns, sweptColumn{sides[0], sides, size, size, s.positions != nil})
		// Lines' numbers take the fewest sweeps if they start at a byte.
		s.tags, s.positionBits = &s.columns[len(from)], min(array.RoundUp(bits.Len(uint(s.length-1)), 8), 32-bits.Len(uint(from.lines()-1)))
	}
	return s
}

// upload sends a part of the input, which starts at the given row. It does nothing where sweeps read the input itself.
func (s *sorter) upload(l *pipeline.Lane, from table, row int) (err error) {
	for i, c := range from {
		if c.stored && err == nil {
			err = l.Upload(s.columns[i].at.From(c.DType.Bytes(row)), c.Batch)
		}
	}
	return err
}

// download is the reverse of upload.
func (s *sorter) download(l *pipeline.Lane, to table, row int) (err error) {
	for i, c := range to {
		if c.stored && err == nil {
			err = l.Download(c.Batch, s.columns[i].at.From(c.DType.Bytes(row)))
		}
	}
	return err
}

// pass is a sweep by one byte of a column.
type pass struct {
	by    *sweptColumn
	dtype array.DType
	order cuda.SortOrder
	// index rises from pass to pass, and is that of its counters.
	byte, index int
}

// sort queues the sorting, after one wait for the counts. It reports progress that adds up to the rows.
func (s *sorter) sort(l *pipeline.Lane, advance func(rows float64)) error {
	passes, err := s.count(l)
	if err == nil && s.positions != nil && s.tags == nil && (len(passes) == 0 || s.positions.size == 8) {
		err = s.number(l, device.Buffer{}) // otherwise the first sweep does
	}
	if err != nil {
		return err
	}
	share := float64(s.rows) / float64(1+len(passes))
	advance(share)
	for i, p := range passes {
		if err := s.sweep(l, p, passes[i+1:]); err != nil {
			return err
		}
		advance(share)
	}
	if s.positions != nil && s.tags != nil {
		return s.number(l, s.tags.at)
	}
	return nil
}

func (s *sorter) number(l *pipeline.Lane, tags device.Buffer) error {
	s.positions.at = s.positions.sides[1]
	return launchOnRows(l, s.rows, cuda.SortNumber{
		Positions: s.positions.at, Size: int(s.positions.sortedSize), Rows: s.rows, FirstPosition: s.firstPosition,
		Tags: tags, Bits: s.positionBits,
	})
}

// count counts the digits of each byte, and returns the passes by those in which the rows differ.
func (s *sorter) count(l *pipeline.Lane) (passes []pass, err error) {
	if err := l.Fill(s.counters.all, 0); err != nil {
		return nil, err
	}
	firsts := []pass{{&s.columns[0], s.keyType, s.order, 0, 0}}
	if s.tags != nil {
		byLine := cuda.SortOrder{Flip: 0, Mask: ^ones(s.positionBits), NaN: 0}
		firsts = append(firsts, pass{s.tags, array.Int32, byLine, 0, int(s.keyType.Size())})
		err = launchOnRows(l, s.rows, cuda.SortTag{Tags: s.tags.at, Rows: s.rows, Length: s.length, Bits: s.positionBits})
	}
	for _, p := range firsts {
		const blockRows = cuda.SortCountThreads * cuda.SortCountItems
		if err == nil {
			err = l.Launch(cuda.SortCount{
				Type: p.dtype, Keys: p.by.at, Rows: s.rows, Order: p.order,
				Totals: s.counters.totalsOf(p.index), Constant: s.counters.constant.From(array.Uint32.Bytes(p.index)),
			}, array.CeilDiv(s.rows, blockRows), float64(min(s.rows, blockRows)))
		}
		for ; p.byte < int(p.dtype.Size()); p.byte, p.index = p.byte+1, p.index+1 {
			passes = append(passes, p)
		}
	}
	if err != nil {
		return nil, err
	}
	constant, err := pipeline.ReceiveOne[[mostPasses]uint32](l, s.counters.constant)
	return slices.DeleteFunc(passes, func(p pass) bool { return constant[p.index] != 0 }), err
}

// sweep moves the pass's own column, and those that are wanted, or that a later pass goes by.
func (s *sorter) sweep(l *pipeline.Lane, p pass, later []pass) error {
	keys, moved := p.by.advance(len(later)), 0
	var payloads [2]cuda.SortPayload
	work := 8 + p.by.size                       // ranking a row takes about as long as moving 8 bytes of it
	for i := range slices.Backward(s.columns) { // the positions must be the first payload
		switch c := &s.columns[i]; {
		case c == p.by, c == s.positions && s.tags != nil:
		case !c.wanted && !slices.ContainsFunc(later, func(p pass) bool { return p.by == c }):
		default:
			payloads[moved], moved, work = c.advance(len(later)), moved+1, work+c.size
		}
	}
	widened := len(later) == 0 && s.positions != nil && s.tags == nil && s.positions.size < s.positions.sortedSize
	kernel := cuda.SortSweep{
		Variant: cuda.SortSweepWhole, Type: p.dtype, From: keys.From, To: keys.To, Rows: s.rows, Order: p.order, Byte: p.byte, Pass: p.index,
		Totals: s.counters.totalsOf(p.index), Tickets: s.counters.tickets.From(array.Uint32.Bytes(p.index)), Notes: s.counters.notes,
		First: payloads[0], Second: payloads[1], Positions: cuda.SortPositions{First: int(uint32(s.firstPosition)), Widened: widened},
	}
	// Guarded tiles are slower, but not by as much as a second launch takes while each has a multiprocessor to itself.
	tiles, whole := array.CeilDiv(s.rows, tileRows(p.by.size)), s.rows/tileRows(p.by.size)
	if s.padded {
		whole = tiles
	} else if whole < l.GPU().Multiprocessors {
		whole = 0
	}
	if err := l.Launch(kernel, whole, float64(work)); err != nil {
		return err
	}
	kernel.Variant = cuda.SortSweepGuarded
	return l.Launch(kernel, tiles-whole, float64(work))
}

// launchOnRows launches a kernel of sort_rows.cuh that visits each row.
func launchOnRows(l *pipeline.Lane, rows int, k cuda.Kernel) error {
	return l.Launch(k, array.CeilDiv(rows, cuda.SortRowsPerBlock), float64(min(rows, cuda.SortRowsPerBlock)))
}

func lineOf(b array.Batch) cuda.SortLine {
	return cuda.SortLine{Base: pipeline.Address(b), Stride: int(b.ColStride), Length: b.Cols}
}
