package main

// #include "entry.h"
import "C"

import (
	"cuferry/core/array"
	"cuferry/core/distance"
	"cuferry/core/pipeline"
)

//export goPlainDistanceMatrix
func goPlainDistanceMatrix(thread *C.capi_thread, in uintptr, rows, columns int, out uintptr) C.int {
	return operate(thread, "distanceMatrix", 0, func(a *arguments) (pipeline.Job, error) {
		return distance.Among(a.dense("in", in, array.Float64, rows, columns), a.dense("out", out, array.Float64, rows, rows),
			distance.Options{})
	})
}

//export goCdist
func goCdist(thread *C.capi_thread, x, xLayout, y, yLayout, out, outLayout, options, run uintptr) C.int {
	return operate(thread, "cdist", run, func(a *arguments) (pipeline.Job, error) {
		return distance.Between(a.view("x", x, xLayout), a.view("y", y, yLayout), a.view("out", out, outLayout),
			a.distanceOptions(options))
	})
}

//export goDistanceMatrix
func goDistanceMatrix(thread *C.capi_thread, x, xLayout, out, outLayout, options, run uintptr) C.int {
	return operate(thread, "distance_matrix", run, func(a *arguments) (pipeline.Job, error) {
		return distance.Among(a.view("x", x, xLayout), a.view("out", out, outLayout), a.distanceOptions(options))
	})
}

func (a *arguments) distanceOptions(address uintptr) distance.Options {
	given := readOptions[C.cuferry_distance_options](a, "options", address)
	return distance.Options{Metric: a.text("metric", addressIn(&given.metric))}
}
