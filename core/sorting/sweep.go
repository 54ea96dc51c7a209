package sorting

import (
	"fmt"
	"slices"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/radix"
	"cuferry/kernels/cuda"
)

const module = cuda.Module("sort")

// resident is rows in a GPU buffer.
type resident struct {
	layout
	rows  int
	sizes []array.Bytes
	order radix.Order
	// side says which copy of the columns holds the rows now.
	side int
}

func (j gpuJob) resident(rows int) *resident {
	return &resident{layout: newLayout(j.plan.sizes, rows), rows: rows, sizes: j.plan.sizes, order: j.order}
}

// at returns a column from one of its rows on.
func (r *resident) at(buffer device.Buffer, column, side, row int) device.Buffer {
	size := r.sizes[column]
	return buffer.Slice(r.columns[column][side], size*array.Bytes(r.rows)).From(size * array.Bytes(row))
}

// upload sends some rows of a table to a row of the buffer.
func (r *resident) upload(l *pipeline.Lane, buffer device.Buffer, row int, from table, rows span) error {
	for i, c := range from {
		if c.stored() {
			if err := l.Upload(r.at(buffer, i, r.side, row), c.matrix(rows)); err != nil {
				return err
			}
		}
	}
	return nil
}

// download is the reverse of upload.
func (r *resident) download(l *pipeline.Lane, buffer device.Buffer, row int, to table, rows span) error {
	for i, c := range to {
		if c.stored() {
			if err := l.Download(c.matrix(rows), r.at(buffer, i, r.side, row)); err != nil {
				return err
			}
		}
	}
	return nil
}

// sort queues the sorting of the rows that were uploaded from a table. It reports progress that adds up to the rows.
func (r *resident) sort(l *pipeline.Lane, buffer device.Buffer, from table, advance func(rows float64)) error {
	if last := len(from) - 1; !from[last].stored() {
		if err := scan(l, "sort_number", r.rows, pipeline.Ptr(r.at(buffer, last, r.side, 0)), pipeline.Int(r.rows),
			pipeline.Int(from[last].Size)); err != nil {
			return err
		}
	}
	varying, err := r.count(l, buffer)
	if err != nil {
		return err
	}
	share := float64(r.rows) / float64(1+len(varying))
	advance(share)
	for _, index := range varying {
		if err := r.sweep(l, buffer, index); err != nil {
			return err
		}
		advance(share)
	}
	return nil
}

// count leaves in the totals where each digit's rows start, and returns the bytes in which the keys differ.
func (r *resident) count(l *pipeline.Lane, buffer device.Buffer) (varying []int, err error) {
	if err := l.Fill(buffer.Slice(r.totals, r.end-r.totals), 0); err != nil {
		return nil, err
	}
	onGPU, totals := buffer.From(r.totals), make([]uint64, digits*r.sizes[0])
	if err := scan(l, r.kernel("count"), r.rows, append(r.keyArgs(buffer), pipeline.Ptr(onGPU))...); err != nil {
		return nil, err
	}
	onHost := array.Dense(memoryOf(totals), array.Uint64, 1, len(totals))
	if err := l.Download(onHost, onGPU); err != nil {
		return nil, err
	}
	for index := range int(r.sizes[0]) {
		counts := totals[index*digits:][:digits]
		if !slices.Contains(counts, uint64(r.rows)) {
			varying = append(varying, index)
		}
		var next uint64
		for digit, count := range counts {
			counts[digit], next = next, next+count
		}
	}
	return varying, l.Upload(onGPU, onHost)
}

// scan launches a kernel with the grid of a count.
func scan(l *pipeline.Lane, kernel string, rows int, args ...pipeline.Arg) error {
	return l.LaunchGrid(pipeline.Grid{
		Module: module, Kernel: kernel, Args: args,
		Blocks: array.CeilDiv(rows, countThreads*countItems), Threads: countThreads,
		BlockWork: float64(min(rows, countThreads*countItems)),
	})
}

// sweep orders the rows by one byte of the key, into the other copy of the columns.
func (r *resident) sweep(l *pipeline.Lane, buffer device.Buffer, index int) error {
	args := append(r.keyArgs(buffer), pipeline.Ptr(r.at(buffer, 0, 1-r.side, 0)), pipeline.Int(index),
		pipeline.Ptr(buffer.From(r.totals+array.Uint64.Bytes(index*digits))),
		pipeline.Ptr(buffer.From(r.tickets+array.Uint32.Bytes(index))), pipeline.Ptr(buffer.From(r.notes)))
	work := 8 + r.sizes[0] // ranking a row takes about as long as moving 8 bytes of it
	for cargo := 1; cargo <= 2; cargo++ {
		if cargo >= len(r.sizes) {
			args = append(args, 0, 0, 0)
			continue
		}
		from, to := r.at(buffer, cargo, r.side, 0), r.at(buffer, cargo, 1-r.side, 0)
		args = append(args, pipeline.Ptr(from), pipeline.Ptr(to), pipeline.Int(int(r.sizes[cargo])))
		work += r.sizes[cargo]
	}
	r.side = 1 - r.side
	return l.LaunchGrid(pipeline.Grid{
		Module: module, Kernel: r.kernel("sweep"), Args: args,
		Blocks: array.CeilDiv(r.rows, tileRows(r.sizes[0])), Threads: sweepThreads, BlockWork: float64(work),
	})
}

// keyArgs returns the parameters with which counts and sweeps start.
func (r *resident) keyArgs(buffer device.Buffer) []pipeline.Arg {
	return []pipeline.Arg{
		pipeline.Ptr(r.at(buffer, 0, r.side, 0)), pipeline.Int(r.rows), r.order.Flip, r.order.Mask, r.order.NaN,
	}
}

func (r *resident) kernel(step string) string {
	kind := "int"
	if r.order.Float {
		kind = "float"
	}
	return fmt.Sprintf("sort_%s_%s%d", step, kind, 8*int(r.sizes[0]))
}
