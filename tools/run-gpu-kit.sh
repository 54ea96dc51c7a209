#!/bin/sh
# Runs the GPU kit where it lies. It needs Python with NumPy, SciPy, scikit-learn, tqdm, pytest, pytest-timeout
# and hypothesis, and a C compiler; PyTorch, CuPy and JAX for the peers and their arrays;
# compute-sanitizer for its tools.
#
#   run.sh                       info, test and bench
#   run.sh info                  cuferry-info and the demo
#   run.sh test [pytest args]    the case list, from host arrays and from GPU arrays, and the hardware tests
#   run.sh large [pytest args]   the giant cases
#   run.sh memcheck [args]       tests/hardware/sanitize.py under that tool of compute-sanitizer
#   run.sh racecheck [args]      the same under racecheck
#   run.sh sanitize [args]       both
#   run.sh hosts [pairs]         every operation from C++ and Java, and Java's large sort, on the GPU
#   run.sh bench [args]          bench/run.py
#   run.sh corners [args]        bench/find_corners.py
#   run.sh python [args]         Python, with this cuferry
set -eu
cd "$(dirname "$0")"
if [ -d bindings ]; then
    package=$PWD/bindings/python
    export CUFERRY_LIBRARY="$PWD/lib/libcuferry.so.0"
else
    # The kit holds a wheel, whose library serves the C programs too.
    if [ ! -d cuferry ]; then
        python3 -m pip install --quiet --disable-pip-version-check --no-index --no-deps --target installed ./*.whl
        ln -sf ../cuferry/libcuferry.so.0 lib/libcuferry.so.0
        ln -sf libcuferry.so.0 lib/libcuferry.so
        mv installed/cuferry* .
    fi
    package=$PWD
    unset CUFERRY_LIBRARY
fi
export PYTHONPATH="$package:$PWD/tests${PYTHONPATH:+:$PYTHONPATH}" PYTHONUNBUFFERED=1
# Other installed plugins only slow the start.
export PYTEST_DISABLE_PLUGIN_AUTOLOAD=1
pytest="python3 -m pytest -q -p pytest_timeout --backend gpu"
# The driver answers "is this pinned?" with an error for ordinary memory, which is no fault.
sanitizer="compute-sanitizer --report-api-errors no --error-exitcode 1"

action=${1:-all}
[ $# -eq 0 ] || shift
case $action in
all) ./run.sh info && ./run.sh test && ./run.sh bench && ./run.sh python bench/latency.py && ./run.sh python bench/sort_kernels.py &&
    ./run.sh python bench/resident.py ;;
info) bin/cuferry-info && bin/demo ;;
test)
    python3 -c 'import cuferry; cuferry.check_gpu()'
    failed=0
    $pytest tests/cases tests/hardware "$@" || failed=1
    # Status 5 says that the arguments selected none of the cases.
    $pytest --arrays gpu tests/cases "$@" || [ $? -eq 5 ] || failed=1
    exit $failed
    ;;
large) $pytest --large tests/large "$@" ;;
memcheck) $sanitizer --tool memcheck python3 tests/hardware/sanitize.py "$@" ;;
racecheck) $sanitizer --tool racecheck python3 tests/hardware/sanitize.py --few-pieces "$@" ;;
sanitize) ./run.sh memcheck "$@" && ./run.sh racecheck "$@" ;;
hosts)
    # "gpu" never falls back to the CPU. The examples' kernel takes the NVRTC that the tests do.
    CUFERRY_NVRTC=$(python3 -c 'from support import kernels; print(kernels.NVRTC)')
    export CUFERRY_DEVICE=gpu CUFERRY_NVRTC
    bin/operations
    bin/test_gpu_arrays
    sh java/run.sh Operations
    sh java/run.sh -Xmx2024m LargeSort "$@"
    ;;
bench) python3 bench/run.py "$@" ;;
corners) python3 bench/find_corners.py "$@" ;;
python) python3 "$@" ;;
*) echo "run.sh: unknown action $action" >&2 && exit 2 ;;
esac
