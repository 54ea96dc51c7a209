#!/bin/sh
# usage: release-compiler.sh <folder>
# Prints the C compiler for a Linux release: conda-forge's GCC with glibc 2.17, installed into the folder at first
# use. Without micromamba it prints the system's, and warns.
set -eu
folder=$1
compiler=$folder/bin/x86_64-conda-linux-gnu-gcc

if [ ! -e "$folder/ready" ]; then
    if ! command -v micromamba >/dev/null || [ "$(uname -m)" != x86_64 ]; then
        echo "*** THE LINUX PACKAGES WILL NEED A GLIBC AS NEW AS THIS MACHINE'S, AND WILL BE TAGGED SO. ***" >&2
        echo "For packages that run on old systems, build on x86-64 with micromamba installed." >&2
        command -v "${CC:-cc}"
        exit
    fi
    rm -rf "$folder"
    micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
        gcc_impl_linux-64=14 sysroot_linux-64=2.17 >&2
    # It would put its own folder into the RPATH of all that it links.
    sed -i 's/%{!static:-rpath [^}]*}//' "$folder"/lib/gcc/*/*/specs
    touch "$folder/ready"
fi
echo "$compiler"
