#!/bin/sh
# Fails if the committed assembly is not what its generators write.
set -eu
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R kernels/cpu "$copy/cpu"
(cd "$copy/cpu/gen" && go generate ./...)
diff -rq kernels/cpu "$copy/cpu" || { echo "run 'go generate ./...' in kernels/cpu/gen" >&2; exit 1; }
