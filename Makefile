PYTHON ?= python3
# pip takes this release if it is asked for first; a range would pick the newest, which is gigabytes of CUDA.
TORCH ?= torch==2.13.0
BIN := .venv/bin
C_FILES = $(shell git ls-files -co --exclude-standard '*.c' '*.cpp' '*.h' ':!generated')

.PHONY: demo generate build test test-marked test-all test-full test-gpu test-oldest test-ocaml5
.PHONY: check-generated lint format bench fuzz docs dist
.NOTPARALLEL:

demo: generate build
	$(BIN)/python -m atenbind.demo

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet '$(TORCH)'
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

generate: .venv/installed
	$(BIN)/atenbind generate

build: .venv/installed
	$(BIN)/atenbind build

PYTEST = OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=2 --dist=loadfile $(PYTEST_FLAGS)

test: build
	$(PYTEST) -m 'not slow and not toolchain'

# What `test` leaves out.
test-marked: build
	$(PYTEST) -m 'slow or toolchain'

test-all: build
	$(PYTEST)

test-full: export ATENBIND_FULL_TESTS = 1
test-full: test-all

# One process, which makes nothing on npu: PyTorch's autograd supports one accelerator at a time.
test-gpu: build
	@$(BIN)/python -c 'import atenbind; raise SystemExit(None if atenbind.cuda.is_available() else "there is no CUDA device")'
	ATENBIND_TEST_DEVICE=cuda $(BIN)/pytest $(PYTEST_FLAGS) tests/gpu tests/core/devices/test_beside_cuda.py \
	  tests/languages/test_language_examples.py::test_the_rust_example_overlaps_two_streams_and_races_without_its_wait

OLDEST ?= build/libtorch-2.9
$(OLDEST):
	micromamba create --yes --quiet --prefix $(abspath $@) --channel conda-forge 'libtorch=2.9.*=cpu_generic*'

# Unoptimised, since compiling is nearly all of its time.
test-oldest: build $(OLDEST)
	LIBTORCH=$(abspath $(OLDEST)) ATENBIND_CXXFLAGS="-O0 $(filter-out -O%,$(ATENBIND_CXXFLAGS))" $(BIN)/pytest \
	  tests/abi/test_symbols.py tests/abi/test_every_stub.py
	ATENBIND_OTHER_LIBTORCHES=$(abspath $(OLDEST)) $(BIN)/pytest tests/builder/test_other_releases.py

# With no dependencies, so that it uses the system's C compiler, as the library does.
OCAML5 ?= build/ocaml-5
$(OCAML5):
	micromamba create --yes --quiet --no-deps --prefix $(abspath $@) --channel conda-forge ocaml=5.3 ocaml-dune=3 zstd

test-ocaml5: build $(OCAML5)
	PATH="$(abspath $(OCAML5))/bin:$$PATH" OCAMLLIB="$(abspath $(OCAML5))/lib/ocaml" $(PYTEST) \
	  tests/languages/test_languages.py tests/languages/test_ocaml_runtime.py -k ocaml

# A release must run where torch's own wheels do: on glibc 2.28 with the libstdc++ of g++ 7. So it is linked with that
# libstdc++, and the linker script takes the few newer functions from the compiler's static one.
ARCH := $(shell uname -m)
TOOLCHAIN := $(CURDIR)/build/manylinux
CONDA_CREATE := micromamba create --yes --quiet --channel conda-forge --prefix
$(TOOLCHAIN)/libstdc++.so:
	$(CONDA_CREATE) $(@D)/new gxx_impl_linux-$(ARCH:x86_%=%)=12 sysroot_linux-$(ARCH:x86_%=%)=2.28
	$(CONDA_CREATE) $(@D)/old --no-deps libstdcxx-ng=7
	echo 'INPUT("$(@D)/old/lib/libstdc++.so.6" -l:libstdc++.a)' > $@

dist: .venv/installed $(TOOLCHAIN)/libstdc++.so
	CXX='$(TOOLCHAIN)/new/bin/$(ARCH)-conda-linux-gnu-g++ -L$(TOOLCHAIN)' AUDITWHEEL_PLAT=manylinux_2_28_$(ARCH) \
	  $(BIN)/atenbind dist

check-generated: .venv/installed
	$(BIN)/atenbind generate --check

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $(C_FILES)
	$(BIN)/lint-imports
	$(BIN)/mypy

format: .venv/installed
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(C_FILES)

bench: build
	$(BIN)/python -m benchmarks $(SUBJECTS)

docs: build
	$(BIN)/python -m docs.builder

fuzz: build
	$(BIN)/python tests/fuzz/fuzz.py $(SEED:%=--seed=%) $(CALLS:%=--calls=%) $(ONLY:%='%')

-include examples/examples.mk
