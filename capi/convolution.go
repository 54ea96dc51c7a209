package main

// #include "entry.h"
import "C"

import (
	"cuferry/core/array"
	"cuferry/core/convolution"
	"cuferry/core/pipeline"
	"cuferry/core/status"
)

//export goPlainConvolve
func goPlainConvolve(thread *C.capi_thread, signal uintptr, samples int, filter uintptr, taps int, out uintptr) C.int {
	return operate(thread, "convolve", 0, func(a *arguments) (pipeline.Job, error) {
		x, y := a.dense("a", signal, array.Float32, samples), a.dense("b", filter, array.Float32, taps)
		result := a.dense("out", out, array.Float32, convolution.FullLength(samples, taps))
		return convolution.Convolve(x, y, result, convolution.Options{})
	})
}

//export goConvolve
func goConvolve(thread *C.capi_thread, x, xLayout, y, yLayout, out, outLayout, options, run uintptr) C.int {
	return operate(thread, convolveName(options), run, func(a *arguments) (pipeline.Job, error) {
		return convolution.Convolve(a.view("a", x, xLayout), a.view("b", y, yLayout), a.view("out", out, outLayout),
			a.convolveOptions(options))
	})
}

//export goConvolveResult
func goConvolveResult(thread *C.capi_thread, xLayout, yLayout, options, result uintptr) C.int {
	return describeResult(thread, convolveName(options), result, func(a *arguments) (array.View, error) {
		return convolution.Result(a.described("a", xLayout), a.described("b", yLayout), a.convolveOptions(options))
	})
}

func (a *arguments) convolveOptions(address uintptr) convolution.Options {
	given := readOptions[C.cuferry_convolve_options](a, "options", address)
	options := convolution.Options{
		Method: a.text("method", addressIn(&given.method)), Mode: a.text("mode", addressIn(&given.mode)),
		Start: int(given.start), Correlate: given.correlate != 0, Axis: -1,
	}
	if given.has_axis != 0 {
		options.Axis = int(given.axis)
	}
	return options
}

// convolveName returns the operation's name for messages and the report.
func convolveName(options uintptr) string {
	name := "convolve"
	_ = status.Guard(func() error { // options that cannot be read are refused when they are read again
		if readOptions[C.cuferry_convolve_options](&arguments{}, "options", options).correlate != 0 {
			name = "correlate"
		}
		return nil
	})
	return name
}
