package sorting

import (
	"os"

	"cuferry/core/array"
	"cuferry/core/pipeline"
)

const gpuMethod = "onesweep"

type gpuJob struct {
	problem
	plan gpuPlan
}

func (p problem) onGPU(limits pipeline.Limits) pipeline.Plan {
	job := gpuJob{p, planGPU(p.in.sizes(), p.rows, limits)}
	plan := job.plan.buffers()
	plan.Run = job.run
	return plan
}

func (j gpuJob) run(crew *pipeline.Crew) error {
	dealt := j.rows > j.plan.capacity
	return j.deliver(crew.Call, dealt, func(result table) error {
		if j.plan.whole {
			return j.sortWhole(crew, result)
		}
		if !dealt {
			crew.Begin(gpuMethod, 1, float64(j.rows))
			return j.sortOnLanes(crew, result, j.in, []span{{0, j.rows}})
		}
		crew.Begin(gpuMethod+partitioned, 0, 1)
		pieces, err := j.deal(crew.Call, result, j.plan.pieceSizes())
		if err != nil {
			return err
		}
		beginPieces(crew.Call, gpuMethod, pieces)
		return j.sortOnLanes(crew, result, result, pieces)
	})
}

// sortWhole has all lanes send the rows, one sort them, and all fetch them. Each step is a third of the progress.
func (j gpuJob) sortWhole(crew *pipeline.Crew, result table) error {
	all, each := span{0, j.rows}, j.plan.transferRows()
	parts := array.CeilDiv(j.rows, each)
	crew.Begin(gpuMethod, parts, 3*float64(j.rows))
	rows := j.resident(j.rows)
	touch := os.Getenv("SORT_TOUCH")

	if err := crew.Each("sending part", parts, func(l *pipeline.Lane, chunk int) error {
		part := all.part(chunk, each)
		defer crew.Advance(float64(part.rows))
		if err := rows.upload(l, l.Shared[0], part.first, j.in, part); err != nil {
			return err
		}
		for i, c := range result {
			if c.stored() && (touch == "all" || (touch == "half" && i == 0)) {
				pipeline.Touch(c.matrix(part))
			}
		}
		return nil
	}); err != nil {
		return err
	}
	if err := crew.Each("sorting", 1, func(l *pipeline.Lane, _ int) error {
		return rows.sort(l, l.Shared[0], j.in, func(share float64) { crew.Advance(share * float64(j.rows)) })
	}); err != nil {
		return err
	}
	return crew.Each("fetching part", parts, func(l *pipeline.Lane, chunk int) error {
		part := all.part(chunk, each)
		defer crew.Advance(float64(part.rows))
		return rows.download(l, l.Shared[0], part.first, result, part)
	})
}

// sortOnLanes sorts each piece on one lane, into the same rows of a table that may be the one it comes from.
func (j gpuJob) sortOnLanes(crew *pipeline.Crew, to, from table, pieces []span) error {
	return crew.Each("piece", len(pieces), func(l *pipeline.Lane, chunk int) error {
		piece, buffer := pieces[chunk], l.Own[0]
		rows := j.resident(piece.rows)
		if err := rows.upload(l, buffer, 0, from, piece); err != nil {
			return err
		}
		if err := rows.sort(l, buffer, from, func(share float64) { crew.Advance(share * float64(piece.rows)) }); err != nil {
			return err
		}
		return rows.download(l, buffer, 0, to, piece)
	})
}
