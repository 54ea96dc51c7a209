package pairs

import "math"

// Logs replaces each value with the logarithm of its quotient by a divisor, to a few ULP. Each quotient must be a positive
// normal number. If the length is a multiple of four, a result's bits do not depend on its place.
func Logs(values []float64, divisor float64) {
	for k := vectorLogs(wholeVectors(values), divisor); k < len(values); k++ {
		values[k] = math.Log(values[k] / divisor)
	}
}

// Gaussians is like Logs, and replaces each value v with exp(-(scale v)²/2). Its error is a few ULP of 1.
func Gaussians(values []float64, scale float64) {
	for k := vectorGaussians(wholeVectors(values), scale); k < len(values); k++ {
		scaled := scale * values[k]
		values[k] = math.Exp(-0.5 * scaled * scaled)
	}
}
