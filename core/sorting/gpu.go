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

func (j gpuJob) run(exec *pipeline.Executor) error {
	dealt := j.rows > j.plan.capacity
	return j.deliver(exec.Call, dealt, func(result table) error {
		if j.plan.whole {
			return j.sortWhole(exec, result)
		}
		if !dealt {
			exec.Begin(gpuMethod, 1, float64(j.rows))
			return j.sortOnLanes(exec, result, j.in, []span{{0, j.rows}})
		}
		exec.Begin(gpuMethod+partitioned, 0, 1)
		pieces, err := j.deal(exec.Call, result, j.plan.pieceSizes())
		if err != nil {
			return err
		}
		beginPieces(exec.Call, gpuMethod, pieces)
		return j.sortOnLanes(exec, result, result, pieces)
	})
}

// sortOnLanes sorts each piece on one lane, into the same rows of a table that may be the one it comes from.
func (j gpuJob) sortOnLanes(exec *pipeline.Executor, to, from table, pieces []span) error {
	return exec.Each("piece", len(pieces), func(l *pipeline.Lane, chunk int) error {
		piece, buffer := pieces[chunk], l.Own[0]
		rows := j.resident(piece.rows)
		if err := rows.upload(l, buffer, 0, from, piece); err != nil {
			return err
		}
		if err := rows.sort(l, buffer, from, exec.Advance); err != nil {
			return err
		}
		return rows.download(l, buffer, 0, to, piece)
	})
}
