// Package array describes the caller's arrays: element types, strided views and sizes that cannot overflow.
package array

import (
	"fmt"
	"math"
	"math/bits"
	"regexp"
	"strconv"
	"strings"

	"cuferry/core/status"
)

// Bytes counts bytes. Elements are counted in plain ints, so the two cannot be mixed by accident.
type Bytes int64

// Binary multiples.
const (
	KiB Bytes = 1 << (10 * (iota + 1))
	MiB
	GiB
	TiB
)

// maxBytes is above any address space, and low enough that a few such sizes can be added safely.
const maxBytes Bytes = 1 << 57

// Times returns b*n, and false if that is more than any machine can address. Neither may be negative.
func (b Bytes) Times(n int) (Bytes, bool) {
	high, low := bits.Mul64(uint64(b), uint64(n))
	return Bytes(low), high == 0 && low <= uint64(maxBytes)
}

// String gives the exact count, and for large ones a rounded figure too.
func (b Bytes) String() string {
	for i, unit := range []Bytes{TiB, GiB, MiB} {
		if b >= unit {
			return fmt.Sprintf("%d bytes (%.4g %ciB)", int64(b), float64(b)/float64(unit), "TGM"[i])
		}
	}
	return fmt.Sprintf("%d bytes", int64(b))
}

var sizePattern = regexp.MustCompile(`^((?:\d+\.?\d*|\.\d+)(?:e\+?\d+)?)\s*(?:([kmgt])i?)?b?$`)

// ParseBytes reads a size such as "512M", "1.5 GiB" or "1gb". Every prefix is a power of 1,024.
func ParseBytes(text string) (Bytes, error) {
	if parts := sizePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text))); parts != nil {
		value, err := strconv.ParseFloat(parts[1], 64)
		if parts[2] != "" {
			value = math.Ldexp(value, 10*(1+strings.Index("kmgt", parts[2])))
		}
		if err == nil && value <= float64(maxBytes) && (value >= 1 || value == 0) {
			return Bytes(value), nil
		}
	}
	return 0, status.Errorf(status.BadArgument, "%q is not a size. Write it as 512M, 1.5GiB or a number of bytes.", text)
}

// CeilDiv returns the number of pieces of the given size that n things fill.
func CeilDiv[T ~int | ~int64](n, size T) T { return (n + size - 1) / size }

// RoundUp returns the least multiple of size that is not below n.
func RoundUp[T ~int | ~int64](n, size T) T { return CeilDiv(n, size) * size }
