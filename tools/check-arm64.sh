#!/bin/sh
# usage: <CMake's build folder>/with-go check-arm64.sh <CMake's build folder>
# Compiles, links and vets the Go code for linux/arm64. Nothing is run, so no time goes into optimising.
set -eu
export GOARCH=arm64 CC=aarch64-linux-gnu-gcc GOGC=400
command -v $CC >/dev/null || {
    echo "$CC is missing. On Debian or Ubuntu: apt install gcc-aarch64-linux-gnu libc6-dev-arm64-cross" >&2
    exit 1
}
export CGO_CFLAGS="$CGO_CFLAGS -O0"
# A cross compiler ignores LIBRARY_PATH, and gorgonia.org/cu names the folder of the x86-64 libraries.
export CGO_LDFLAGS="$CGO_LDFLAGS \"-L$1/no-cuda\" -Wl,--no-warn-search-mismatch"

# With the same flags, vet takes what build compiled from the cache.
quick='-gcflags=all=-N -l -dwarf=false'
go build "$quick" -ldflags='-s -w' -o /dev/null ./capi
go vet "$quick" ./capi ./core/... ./kernels/cpu/... ./kernels/cuda
