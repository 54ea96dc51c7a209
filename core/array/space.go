package array

import "fmt"

// Space is the memory that an array lies in: the host's, or that of one GPU.
type Space int32

// Host is the zero Space.
const Host Space = 0

// OnGPU returns the Space of the GPU with an index.
func OnGPU(index int) Space { return Space(index + 1) }

// OnGPU reports whether only kernels and transfers can reach the memory.
func (s Space) OnGPU() bool { return s != Host }

// GPU returns the index of the GPU.
func (s Space) GPU() int { return int(s) - 1 }

// mustBeHost keeps a mistake from passing unseen on managed memory, which the host could read, however slowly.
func (s Space) mustBeHost() {
	if s.OnGPU() {
		panic(fmt.Sprintf("the host reached into the memory of GPU %d", s.GPU()))
	}
}
