#!/bin/sh
# usage: gather-licences.sh <go> <output> [the licence of mingw-w64's runtime]
set -eu
go=$1 output=$2 mingw=${3:-}

section() { # a title, then places where the licence may be
    printf '\n\n======== %s ========\n\n' "$1"
    shift
    for file; do
        if [ -f "$file" ]; then cat "$file" && return; fi
    done
    echo "found no licence at $*" >&2
    exit 1
}

modules=$("$go" list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}} {{.Dir}}{{end}}{{end}}' ./capi)
root=$("$go" env GOROOT)
{
    echo "cuferry's native library contains the following software, under these licences."
    # Distributions move Go's licence. golang.org/x/sys has the same one.
    section "The Go runtime and standard library" "$root/LICENSE" "$("$go" list -m -f '{{.Dir}}' golang.org/x/sys)/LICENSE"
    echo "$modules" | sort -u | while read -r name version folder; do
        section "$name $version" "$folder"/LICEN[CS]E*
    done
    [ -z "$mingw" ] || section "The mingw-w64 runtime" "$mingw"
} >"$output.partial"
mv "$output.partial" "$output"
