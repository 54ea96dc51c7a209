package main

// #include "entry.h"
import "C"

import (
	"cuferry/core/array"
	"cuferry/core/bispectrum"
	"cuferry/core/pipeline"
	"cuferry/core/status"
	"cuferry/core/wavelet"
)

//export goWaveletTransform
func goWaveletTransform(thread *C.capi_thread, x, xLayout, frequencies, frequenciesLayout, out, outLayout, options, run uintptr) C.int {
	return operate(thread, "wavelet_transform", run, func(a *arguments) (pipeline.Job, error) {
		return wavelet.Transform.Job(wavelet.Arrays{
			X: a.view("x", x, xLayout), Frequencies: a.view("frequencies", frequencies, frequenciesLayout),
			Out: a.view("out", out, outLayout),
		}, a.waveletOptions(options))
	})
}

//export goWaveletTransformResult
func goWaveletTransformResult(thread *C.capi_thread, xLayout, frequenciesLayout, options, result uintptr) C.int {
	return describeResult(thread, "wavelet_transform", result, func(a *arguments) (array.View, error) {
		inputs := wavelet.Arrays{X: a.described("x", xLayout), Frequencies: a.described("frequencies", frequenciesLayout)}
		return wavelet.Transform.Result(inputs, a.waveletOptions(options))
	})
}

//export goWaveletBispectrum
func goWaveletBispectrum(thread *C.capi_thread, x, xLayout, y, yLayout, z, zLayout,
	frequencies, frequenciesLayout, frequencies2, frequencies2Layout, out, outLayout, options, run uintptr,
) C.int {
	return operate(thread, "wavelet_bispectrum", run, func(a *arguments) (pipeline.Job, error) {
		return wavelet.Bispectrum.Job(wavelet.Arrays{
			X: a.view("x", x, xLayout), Y: a.viewIfGiven("y", y, yLayout), Z: a.viewIfGiven("z", z, zLayout),
			Frequencies:  a.view("frequencies", frequencies, frequenciesLayout),
			Frequencies2: a.viewIfGiven("frequencies2", frequencies2, frequencies2Layout), Out: a.view("out", out, outLayout),
		}, a.waveletOptions(options))
	})
}

//export goWaveletBispectrumResult
func goWaveletBispectrumResult(thread *C.capi_thread,
	xLayout, yLayout, zLayout, frequenciesLayout, frequencies2Layout, options, result uintptr,
) C.int {
	return describeResult(thread, "wavelet_bispectrum", result, func(a *arguments) (array.View, error) {
		return wavelet.Bispectrum.Result(wavelet.Arrays{
			X: a.described("x", xLayout), Y: a.describedIfGiven("y", yLayout), Z: a.describedIfGiven("z", zLayout),
			Frequencies: a.described("frequencies", frequenciesLayout), Frequencies2: a.describedIfGiven("frequencies2", frequencies2Layout),
		}, a.waveletOptions(options))
	})
}

//export goLogFrequencies
func goLogFrequencies(thread *C.capi_thread, lowest, highest, voices float64, out, countAddress uintptr) C.int {
	return serve(thread, "log_frequencies", func() error {
		var a arguments
		count, frequency, err := wavelet.LogFrequencies(lowest, highest, voices)
		a.note(err)
		room := (*int64)(a.pointer("count", countAddress))
		switch {
		case a.err != nil:
			return a.err
		case out != 0 && *room < int64(count):
			err = status.Errorf(status.BadArgument, "there are %d frequencies, and count says that out has room for %d.", count, *room)
		case out != 0:
			err = a.fill("out", out, count, frequency)
		}
		*room = int64(count)
		return err
	})
}

func (a *arguments) waveletOptions(address uintptr) wavelet.Options {
	given := readOptions[C.cuferry_wavelet_options](a, "options", address)
	return wavelet.Options{
		SampleRate: float64(given.sample_rate), F0: float64(given.f0), Pad: int(given.pad),
		Wavelet: a.text("wavelet", addressIn(&given.wavelet)), Precision: a.text("precision", addressIn(&given.precision)),
		Window: int(given.window), Hop: int(given.hop), Output: bispectrum.Output(given.output), TrimEdges: given.trim_edges != 0,
	}
}
