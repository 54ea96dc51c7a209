package sorting

import (
	"cuferry/core/array"
	"cuferry/core/pipeline"
	"cuferry/kernels/cpu/radix"
)

// whole is a sort of all the rows at once on one GPU. All lanes send them, one sorts them, and all fetch them.
type whole struct {
	*resident
	exec     *pipeline.Executor
	partRows int
}

func (j gpuJob) sortWhole(exec *pipeline.Executor, result table) error {
	w := whole{j.resident(j.rows), exec, j.plan.transferRows()}
	if j.plan.allowsLateValues() && j.in[1].stored() {
		return w.withLateValues(result, j.in)
	}
	w.begin(gpuMethod, 3)
	if err := w.sendAndSort(result, j.in); err != nil {
		return err
	}
	return w.eachPart("fetching part", func(l *pipeline.Lane, part span) error {
		return w.download(l, l.Shared[0], part.first, result, part)
	})
}

// withLateValues sorts the keys with their rows' numbers, and sends the values only while the sorted keys come back:
// the bus carries both directions at once. The numbers then say where each value goes.
func (w whole) withLateValues(result, in table) error {
	const keys, numbers = 0, 1
	values := in[1]
	w.begin(gpuMethod+", values gathered", 4)
	if err := w.sendAndSort(result, table{in[keys], {radix.Column{Size: values.Size}}}); err != nil {
		return err
	}
	spare := 1 - w.side
	if err := w.eachPart("exchanging part", func(l *pipeline.Lane, part span) error {
		to := w.at(l.Shared[0], keys, spare, 0).From(array.Uint32.Bytes(part.first))
		if err := l.Upload(to, values.matrix(part)); err != nil {
			return err
		}
		return w.download(l, l.Shared[0], part.first, result[:1], part)
	}); err != nil {
		return err
	}
	return w.eachPart("gathering part", func(l *pipeline.Lane, part span) error {
		buffer := l.Shared[0]
		gathered := w.at(buffer, numbers, spare, part.first)
		if err := scan(l, "sort_gather", part.rows, pipeline.Ptr(gathered), pipeline.Ptr(w.at(buffer, keys, spare, 0)),
			pipeline.Ptr(w.at(buffer, numbers, w.side, part.first)), pipeline.Int(part.rows)); err != nil {
			return err
		}
		return l.Download(result[1].matrix(part), gathered)
	})
}

// begin gives each of the phases an equal share of the progress.
func (w whole) begin(method string, phases float64) {
	w.exec.Begin(method, array.CeilDiv(w.rows, w.partRows), phases*float64(w.rows))
}

// sendAndSort is the first two phases. Meanwhile the pages of the result are brought in.
func (w whole) sendAndSort(result, in table) error {
	return w.exec.WhileTouching(result.matrices(span{0, w.rows}), func() error {
		if err := w.eachPart("sending part", func(l *pipeline.Lane, part span) error {
			return w.upload(l, l.Shared[0], part.first, in, part)
		}); err != nil {
			return err
		}
		return w.exec.Each("sorting", 1, func(l *pipeline.Lane, _ int) error {
			return w.sort(l, l.Shared[0], in, w.exec.Advance)
		})
	})
}

func (w whole) eachPart(name string, do func(l *pipeline.Lane, part span) error) error {
	return w.exec.Each(name, array.CeilDiv(w.rows, w.partRows), func(l *pipeline.Lane, chunk int) error {
		part := span{0, w.rows}.part(chunk, w.partRows)
		defer w.exec.Advance(float64(part.rows))
		return do(l, part)
	})
}
