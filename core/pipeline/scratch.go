package pipeline

import (
	"slices"
	"sync"

	"cuferry/core/array"
	"cuferry/core/host"
)

// Small blocks are kept between calls, since faulting them in afresh costs a small job most of its time.
const keptScratchEach, keptScratchTotal = 16 * array.MiB, 64 * array.MiB

var keptScratch struct {
	sync.Mutex
	blocks []host.Block // least recently used first
	bytes  array.Bytes
}

// Scratch is host memory on loan to a call. It is aligned to a page and may hold anything.
type Scratch struct {
	host.Block
	call *Call
}

// Scratch borrows at least size bytes, or says why the host cannot spare them.
func (c *Call) Scratch(size array.Bytes) (Scratch, error) {
	block, err := TakeBlock(size)
	if err != nil {
		return Scratch{}, err
	}
	c.countHost(block.Size)
	return Scratch{block, c}, nil
}

// LeastBlock is the unit of TakeBlock's sizes.
const LeastBlock = 64 * array.KiB

// TakeBlock is Scratch for memory that outlives its call.
func TakeBlock(size array.Bytes) (host.Block, error) {
	size = array.RoundUp(max(size, 1), LeastBlock)
	if block, ok := reuseScratch(size); ok {
		return block, nil
	}
	return host.Map(size)
}

func reuseScratch(size array.Bytes) (host.Block, bool) {
	kept := &keptScratch
	kept.Lock()
	defer kept.Unlock()
	for i, block := range slices.Backward(kept.blocks) {
		if block.Size >= size && block.Size <= 2*size {
			kept.blocks, kept.bytes = slices.Delete(kept.blocks, i, i+1), kept.bytes-block.Size
			return block, true
		}
	}
	return host.Block{}, false
}

// Release ends the loan.
func (s Scratch) Release() {
	s.call.countHost(-s.Size)
	ReturnBlock(s.Block)
}

// ReturnBlock keeps a block from host.Map for later calls, or unmaps it.
func ReturnBlock(block host.Block) {
	if block.Size < LeastBlock || block.Size > keptScratchEach {
		block.Unmap()
		return
	}
	kept := &keptScratch
	kept.Lock()
	kept.blocks, kept.bytes = append(kept.blocks, block), kept.bytes+block.Size
	kept.Unlock()
	trimScratch(keptScratchTotal)
}

func trimScratch(keep array.Bytes) {
	kept := &keptScratch
	kept.Lock()
	defer kept.Unlock()
	for kept.bytes > keep {
		kept.blocks[0].Unmap()
		kept.blocks, kept.bytes = kept.blocks[1:], kept.bytes-kept.blocks[0].Size
	}
}
