package pipeline

import (
	"runtime"
	"sync"

	"cuferry/core/host"
)

// standby is the goroutines that sleep on their own threads between jobs, so that a short job gets all cores
// at once. There is at most one for each core in use but one: a sleeper keeps its share of Go's scheduler for up to
// 10 ms, and one share must be free for the caller.
var standby struct {
	sync.Mutex
	idle  int      // those not yet promised a task
	tasks []func() // one for each of the others
	bell  host.Bell
}

// wake runs tasks that never panic, each on a goroutine of its own.
func wake(tasks []func()) {
	standby.Lock()
	promised := min(standby.idle, len(tasks))
	standby.idle -= promised
	standby.tasks = append(standby.tasks, tasks[:promised]...)
	standby.Unlock()
	if promised > 0 {
		standby.bell.Ring(promised)
	}
	for _, task := range tasks[promised:] {
		go func() {
			for ; task != nil; task = nextTask() {
				task()
			}
		}()
	}
}

// nextTask sleeps until there is a task, or returns nil if enough goroutines are standing by already.
func nextTask() func() {
	cores := runtime.GOMAXPROCS(0)
	standby.Lock()
	defer standby.Unlock()
	if standby.idle+len(standby.tasks) >= cores-1 {
		return nil
	}
	standby.idle++
	for len(standby.tasks) == 0 {
		seen := standby.bell.Rings()
		standby.Unlock()
		standby.bell.Sleep(seen)
		standby.Lock()
	}
	task := standby.tasks[0]
	standby.tasks[0], standby.tasks = nil, standby.tasks[1:]
	return task
}
