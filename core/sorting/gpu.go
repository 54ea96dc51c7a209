package sorting

import (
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

// sortOnLanes sorts each piece on one lane, into the same rows of a table that may be the one it comes from.
func (j gpuJob) sortOnLanes(crew *pipeline.Crew, to, from table, pieces []span) error {
	return crew.Each("piece", len(pieces), func(l *pipeline.Lane, chunk int) error {
		piece, buffer := pieces[chunk], l.Own[0]
		rows := j.resident(piece.rows)
		if err := rows.upload(l, buffer, 0, from, piece); err != nil {
			return err
		}
		if err := rows.sort(l, buffer, from, crew.Advance); err != nil {
			return err
		}
		return rows.download(l, buffer, 0, to, piece)
	})
}
