// Package seeded makes property-based tests draw the same cases on every run.
package seeded

import (
	"flag"
	"os"
	"testing"

	_ "pgregory.net/rapid" // for its flags
)

// Main is a package's TestMain. The command line can still choose another -rapid.seed.
func Main(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}
