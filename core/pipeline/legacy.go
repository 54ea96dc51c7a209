package pipeline

import (
	"encoding/binary"

	"cuferry/core/array"
	"cuferry/core/device"
	"cuferry/kernels/cuda"
)

// This file goes once every operation uses the generated launchers and named buffers.

type Grid struct {
	Module    cuda.Module
	Kernel    string
	Blocks    int
	Threads   int
	Shared    array.Bytes
	BlockWork float64
	Args      []Arg
}

type Arg = uint64

func Ptr(b device.Buffer) Arg { return Arg(b.Address) }
func Int(n int) Arg           { return Arg(n) }
func Bool(b bool) Arg {
	if b {
		return 1
	}
	return 0
}

func (g Grid) Pack(e *cuda.Entry) {
	e.Module, e.Name, e.Threads = g.Module, g.Kernel, g.Threads
	for _, arg := range g.Args {
		e.Starts, e.Bytes = append(e.Starts, int32(len(e.Bytes))), binary.LittleEndian.AppendUint64(e.Bytes, arg)
	}
}

func (l *Lane) LaunchGrid(g Grid) error { return l.Launch(g, g.Blocks, g.BlockWork) }

func SharedAt(index int) Buffer { return Buffer{kind: shared, index: index} }
