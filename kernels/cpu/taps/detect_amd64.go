package taps

import "golang.org/x/sys/cpu"

// The conversions are bound by memory, so wider vectors would not speed them up.
func vectorKernels() (found []kernel) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	if cpu.X86.HasAVX512F {
		found = append(found, kernel{"AVX-512", 24e9, sumAVX512, widenAVX2, narrowAVX2, scaleAVX2, peakAVX2})
	}
	return append(found, kernel{"AVX2", 15e9, sumAVX2, widenAVX2, narrowAVX2, scaleAVX2, peakAVX2})
}
