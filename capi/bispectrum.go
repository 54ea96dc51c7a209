package main

// #include "entry.h"
import "C"

import (
	"errors"

	"cuferry/core/array"
	"cuferry/core/bispectrum"
	"cuferry/core/pipeline"
	"cuferry/core/status"
)

// A size_t too large for an int reads as the negative number that the caller most likely passed.
//
//export goPlainBispectrum
func goPlainBispectrum(thread *C.capi_thread, x uintptr, n, nfft, hop C.size_t, out uintptr) C.int {
	return operate(thread, "windowedBispectrum", 0, func(a *arguments) (pipeline.Job, error) {
		options := bispectrum.Options{NFFT: int(nfft), Hop: int(hop), Output: bispectrum.Magnitude}
		signal := a.dense("x", x, array.Float32, int(n))
		windows, bins, err := options.Shape(int(n))
		if err != nil {
			return pipeline.Job{}, err
		}
		result := a.dense("out", out, array.Float32, windows, bins, bins)
		return bispectrum.Job(bispectrum.Arrays{X: signal, Out: result}, options)
	})
}

//export goBispectrum
func goBispectrum(thread *C.capi_thread,
	x, xLayout, y, yLayout, z, zLayout, taper, taperLayout, out, outLayout, options, run uintptr,
) C.int {
	return operate(thread, "bispectrum", run, func(a *arguments) (pipeline.Job, error) {
		return bispectrum.Job(bispectrum.Arrays{
			X: a.view("x", x, xLayout), Y: a.viewIfGiven("y", y, yLayout), Z: a.viewIfGiven("z", z, zLayout),
			Taper: a.viewIfGiven("taper", taper, taperLayout), Out: a.view("out", out, outLayout),
		}, a.bispectrumOptions(options))
	})
}

//export goBispectrumResult
func goBispectrumResult(thread *C.capi_thread, xLayout, yLayout, zLayout, options, result uintptr) C.int {
	return describeResult(thread, "bispectrum", result, func(a *arguments) (array.View, error) {
		signals := bispectrum.Arrays{
			X: a.described("x", xLayout), Y: a.describedIfGiven("y", yLayout), Z: a.describedIfGiven("z", zLayout),
		}
		return bispectrum.Result(signals, a.bispectrumOptions(options))
	})
}

//export goBispectrumShape
func goBispectrumShape(thread *C.capi_thread, n int, options, windowsOut, binsOut uintptr) C.int {
	return serve(thread, "bispectrum_shape", func() error {
		var a arguments
		windows, bins, err := a.bispectrumOptions(options).Shape(n)
		a.note(err)
		a.pointer("windows", windowsOut)
		if a.pointer("bins", binsOut); a.err != nil {
			return a.err
		}
		return errors.Join(store("windows", windowsOut, int64(windows)), store("bins", binsOut, int64(bins)))
	})
}

//export goBispectrumFrequencies
func goBispectrumFrequencies(thread *C.capi_thread, sampleRate float64, options, out uintptr) C.int {
	return serve(thread, "bispectrum_frequencies", func() error {
		var a arguments
		bins, frequency, err := a.bispectrumOptions(options).Frequencies(sampleRate)
		a.note(err)
		return a.fill("out", out, bins, frequency)
	})
}

func (a *arguments) bispectrumOptions(address uintptr) bispectrum.Options {
	given := readStruct[C.cuferry_bispectrum_options](a, "options", address)
	return bispectrum.Options{
		NFFT: int(given.nfft), Window: int(given.window), Hop: int(given.hop),
		FirstBin: int(given.first_bin), Bins: int(given.bins), FirstBin2: int(given.first_bin2), Bins2: int(given.bins2),
		Taper: a.text("taper", addressIn(&given.taper)), Output: bispectrum.Output(given.output),
		RemoveMean: given.remove_mean != 0, Pool: a.pooledAxes(addressIn(&given.pool), int(given.pool_count)),
	}
}

func (a *arguments) pooledAxes(address uintptr, count int) (axes []int) {
	switch {
	case count < 0 || count > array.MaxDims:
		a.note(status.Errorf(status.BadArgument, "pool names %d axes; it can name 0 to %d.", count, array.MaxDims))
	case count > 0:
		for _, axis := range a.numbers("pool", address, count) {
			axes = append(axes, int(axis))
		}
	}
	return axes
}
