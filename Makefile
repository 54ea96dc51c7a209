# The front door. CMake is the build; each target here first sets up what it needs under build/.

PYTHON ?= python3
VENV ?= $(CURDIR)/build/venv
# AUTO builds for the CPU alone where NVRTC can be neither found nor fetched; ON makes that an error.
CUDA ?= AUTO
WERROR ?= OFF
CMAKE_FLAGS ?=
WHEEL ?=
# 1 takes build/cmake as it is, so that several makes can use it at once.
BUILT ?= 0
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
# How many parts of `make test` run at once.
TEST_JOBS ?= 2

OUT := build/cmake
WITH_GO := $(OUT)/with-go
export PATH := $(VENV)/bin:$(PATH)
export PYTHONPATH := $(CURDIR)/bindings/python
export CUFERRY_LIBRARY := $(CURDIR)/$(OUT)/lib/libcuferry.so.0
# Every build of this checkout takes its compiled kernels from here: the default one, the releases and pip's.
export CUFERRY_KERNEL_CACHE ?= $(CURDIR)/build/kernel-cache
# As in cmake/GoLibrary.cmake, so that Go compiles a package once for the library, the tests and the linter.
export GOFLAGS += -buildvcs=false -trimpath -buildmode=pie -gcflags=all=-dwarf=false
CONFIGURE := --log-level=WARNING -DCUFERRY_WERROR=$(WERROR) "-DPython_EXECUTABLE=$(VENV)/bin/python" \
	-DCMAKE_INSTALL_LIBDIR=lib
PIP := python -m pip install --quiet --disable-pip-version-check
# Names of files that mark a finished set-up; make cannot handle spaces in them.
STAMPS := build/stamps
GOLANGCI_LINT := 2.12.2

.PHONY: library configure everything demo test test-go test-c test-python test-large bench bench-corners lint check-arm64 check-sanitized gpu-kit clean

ifeq ($(BUILT),1)
library configure everything:
	@:
else
.NOTPARALLEL:

library: configure
	@cmake --build $(OUT) --parallel $(JOBS) --target cuferry-info demo -- --no-print-directory

configure: $(STAMPS)/cmake
	@cmake -S . -B $(OUT) $(CONFIGURE) -DCUFERRY_TESTS=ON -DCUFERRY_CUDA=$(CUDA) $(CMAKE_FLAGS)

# With the simulated driver and the C tests.
everything: library
	@cmake --build $(OUT) --parallel $(JOBS) -- --no-print-directory
endif

demo: library
	@$(OUT)/bin/demo

# Python's tests take longest, and the others fill the time in which they leave a core idle.
test: everything $(STAMPS)/test
	@$(MAKE) --no-print-directory --jobs=$(TEST_JOBS) --output-sync=line BUILT=1 test-python test-go test-c test-hosts

# The linter runs go vet.
test-go: everything
	go test -vet=off ./...
	LD_LIBRARY_PATH="$(CURDIR)/$(OUT)/sim" $(WITH_GO) go test -vet=off -race -buildmode=default ./tests/race
	LD_LIBRARY_PATH="$(CURDIR)/$(OUT)/sim" $(WITH_GO) go test -vet=off -run GPU ./core/fft
	LD_LIBRARY_PATH="$(CURDIR)/$(OUT)/sim" $(WITH_GO) go test -vet=off -run OnAGPU ./core/neighbors -rapid.checks=100

test-c: everything
	ctest --test-dir $(OUT) --parallel $(JOBS) --output-on-failure --no-tests=error

# The one case list runs on each back end; the tests that pick their own run once.
test-python: everything $(STAMPS)/test
	python -m pytest -q -n 3 tests --backend cpu --ignore tests/install --ignore tests/hosts --ignore tests/compat
	python -m pytest -q -n 2 tests/cases --backend sim
	python -m pytest -q -n 2 tests/cases --backend sim --arrays gpu -m gpu_arrays_sample
	python -m pytest -q tests/cases tests/hardware --backend gpu
	python -m pytest -q tests/cases --backend gpu --arrays gpu

test-large: everything $(STAMPS)/test
	python -m pytest -q tests/large --large --backend cpu
	python -m pytest -q tests/large --large --backend gpu

bench: library $(STAMPS)/test
	python bench/run.py $(BENCH_FLAGS)
	python bench/latency.py
	python bench/sort_kernels.py
	python bench/resident.py

# Random jobs against their best peers, worst first. BENCH_FLAGS=--help lists the options.
bench-corners: library $(STAMPS)/test
	python bench/find_corners.py $(BENCH_FLAGS)

lint: library $(STAMPS)/lint build/bin/golangci-lint lint-hosts
	GOGC=300 $(WITH_GO) build/bin/golangci-lint run ./...
	cd kernels/cpu/gen && GOGC=300 "$(CURDIR)/build/bin/golangci-lint" run ./...
	tools/check-generated.sh
	ruff check .
	ruff format --check .
	mypy

check-arm64: library
	$(WITH_GO) tools/check-arm64.sh "$(CURDIR)/$(OUT)"

check-sanitized: everything $(STAMPS)/test
	LD_LIBRARY_PATH="$(CURDIR)/$(OUT)/sim" PYTHONPATH="$(PYTHONPATH):$(CURDIR)/tests" python tests/sim/check_sanitized.py

# Tests and benchmarks for a GPU machine with no Go and no network: copy build/gpu-kit there, and see its run.sh.
# With WHEEL=<a Linux wheel from dist/>, they run on that wheel's library.
gpu-kit: everything
	tools/pack-gpu-kit.sh $(OUT) build/gpu-kit $(WHEEL)
	@+$(call with-host,JAVA,java-kit)

include bindings/hosts.mk
include tools/release.mk

clean:
	rm -rf build dist

$(STAMPS)/venv:
	@PYTHON="$(PYTHON)" tools/check-prerequisites.sh
	test -x "$(VENV)/bin/pip" || "$(PYTHON)" -m venv "$(VENV)"
	$(PIP) "pip>=25.1"
	@mkdir -p $(@D) && touch $@

$(STAMPS)/cmake: $(STAMPS)/venv
	@cmake --version 2>/dev/null | grep -Eq 'version (3\.(2[3-9]|[3-9][0-9])|[4-9])' || $(PIP) "cmake>=3.23"
	@touch $@

$(STAMPS)/test $(STAMPS)/lint $(STAMPS)/dist: $(STAMPS)/%: $(STAMPS)/venv pyproject.toml
	$(PIP) --group $*
	@touch $@

# Compiling it takes minutes, so conda-forge's build is tried first.
build/bin/golangci-lint:
	@mkdir -p $(@D)
	micromamba create --yes --quiet --prefix "$(CURDIR)/build/linter" --override-channels --channel conda-forge \
		golangci-lint=$(GOLANGCI_LINT) && cp build/linter/bin/golangci-lint $@ || \
		GOBIN="$(CURDIR)/build/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT)
