# A thin front for CMake. Given GCC 16 and CMake 4.4, each target first installs the Debian packages
# that it needs.

JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PREFIX ?= /usr/local
PYTHON ?= python3
VENV := build/venv
WITH_PYTHON := -DNEARCELL_PYTHON=ON -DPython_EXECUTABLE="$(CURDIR)/$(VENV)/bin/python"
NEED := @scripts/install-packages
BUILD_PACKAGES := binutils libc6-dev pkg-config libmuparser-dev libpng-dev libyaml-dev zlib1g-dev
MPI_PACKAGES := libopenmpi-dev openmpi-bin
TEST_PACKAGES := $(BUILD_PACKAGES) $(MPI_PACKAGES) libcmocka-dev libsimde-dev git
# The tests run more threads than there are cores, where waiting by spinning is slow.
CTEST := OMP_WAIT_POLICY=passive ctest --output-on-failure --no-tests=error --timeout 900 -j $(JOBS)
PYTEST := OMP_WAIT_POLICY=passive $(VENV)/bin/pytest -q -n $(JOBS) --maxprocesses 4
C_FILES = $(shell find include src cli python tests bench examples -name '*.[ch]' -o -name '*.inl' -o -name '*.cpp' -o -name '*.cu')
NEED_CUDA := examples/gpu_neighbors.c
MAKEFLAGS += --no-print-directory

.PHONY: build demo test test-native test-neon gpu-build gpu-check sanitize sanitize-threads lint format bench validate install clean
.NOTPARALLEL:

# $(call compile,preset,directory,options)
compile = cmake --preset $(1) --log-level=WARNING $(3) >/dev/null && cmake --build $(2) -j $(JOBS) -- -s

# MPI=1 adds the MPI library, with Debian's Open MPI unless there is an mpicc already.
build:
	$(NEED) $(BUILD_PACKAGES) $(if $(MPI),$(if $(shell command -v mpicc),,$(MPI_PACKAGES)))
	@$(call compile,default,build,$(if $(MPI),-DNEARCELL_MPI=ON))

demo: build
	build/example_galaxy build/galaxy.csv
	build/nearcell neighbors build/galaxy.csv --radius 0.035 --output build/galaxy.vtp
	@echo
	build/nearcell heat examples/cube.yaml --output build/cube

test: test-native
ifeq ($(shell uname -m),x86_64)
test: test-neon
endif

test-native: $(VENV)/ready
	$(NEED) $(TEST_PACKAGES)
	@$(call compile,default,build,-DNEARCELL_TESTS=ON -DNEARCELL_MPI=ON $(WITH_PYTHON))
	$(CTEST) --test-dir build
	$(PYTEST)

# Not part of `test`, as it takes 20 GB.
.PHONY: test-large
test-large:
	$(NEED) $(TEST_PACKAGES)
	@$(call compile,default,build --target test_large,-DNEARCELL_TESTS=ON)
	build/test_large

test-neon:
	$(NEED) clang-22 libomp-22-dev gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
	@$(call compile,neon,build/neon)
	$(CTEST) --test-dir build/neon

# These two install nothing: they need only CMake, nvcc and a Python with NumPy.
gpu-build:
	@$(call compile,cuda,build/cuda --target all gpu_checks,-DPython_EXECUTABLE="$$(command -v $(PYTHON))")

gpu-check: gpu-build
	@scripts/gpu-check build/cuda $(PYTHON)

sanitize: $(VENV)/ready
	$(NEED) $(TEST_PACKAGES)
	@$(call compile,sanitize,build/sanitize)
	$(CTEST) --test-dir build/sanitize
	NEARCELL=build/sanitize/nearcell $(PYTEST) tests/cli tests/heat -m 'not slow'

# ThreadSanitizer learns of OpenMP's barriers from Archer, which Debian's libomp does not find by
# itself. The command's tests read stderr, so they take Archer's advice (see tests/tsan.supp) to keep
# it quiet. Those left out limit files or memory, which breaks ThreadSanitizer.
THREAD_TESTS := allocations checkpoint contract grid handle heat io_allocations memory threads
TSAN := OMP_NUM_THREADS=3 OMP_TOOL_LIBRARIES="$$(clang-22 -print-file-name=libarcher.so)" TSAN_OPTIONS=halt_on_error=1
sanitize-threads: $(VENV)/ready
	$(NEED) $(TEST_PACKAGES) clang-22 libclang-rt-22-dev libomp-22-dev llvm-22
	@$(call compile,threads,build/threads --target nearcell_command properties heat_properties $(THREAD_TESTS:%=test_%))
	$(TSAN):suppressions="$(CURDIR)/tests/tsan.supp" $(CTEST) --test-dir build/threads \
	    -R '^($(subst | ,|,$(THREAD_TESTS:%=%|))properties|heat_properties)$$'
	$(TSAN):ignore_noninstrumented_modules=1 NEARCELL=build/threads/nearcell $(PYTEST) tests/cli tests/heat \
	    -k '(cli or threads or test_cases) and not failed_write and not takes_no_memory'

lint: $(VENV)/ready
	$(NEED) $(TEST_PACKAGES) libnanoflann-dev clang-22 clang-format-22 clang-tidy-22 libomp-22-dev
	clang-format-22 --dry-run --Werror $(C_FILES)
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/ruff check .
	$(VENV)/bin/mypy
	@$(call compile,lint,build/lint,$(WITH_PYTHON))
	printf '%s\n' $(filter-out $(NEED_CUDA),$(filter %.c %.cpp %.cu,$(C_FILES))) | xargs -P $(JOBS) -n 4 clang-tidy-22 --quiet -p build/lint

format: $(VENV)/ready
	$(NEED) clang-format-22
	clang-format-22 -i $(C_FILES)
	$(VENV)/bin/ruff format .

# TABLES picks tables, and MATRIX holds arguments for the first. See docs/performance.md.
TABLES ?= matrix memory reading skin padded recall heat heat_parts mpi
bench: $(VENV)/ready
	$(NEED) $(BUILD_PACKAGES) $(MPI_PACKAGES) libnanoflann-dev time
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r bench/requirements.txt
	@$(call compile,default,build,-DNEARCELL_BENCH=ON -DNEARCELL_MPI=ON $(WITH_PYTHON))
	$(foreach table,$(TABLES),PYTHONPATH=build/python:bench $(VENV)/bin/python -m $(table) \
	    $(if $(filter matrix,$(table)),$(MATRIX)) &&) true

# READERS picks among those of tests/fuzz/run.py.
SECONDS_EACH ?= 60
.PHONY: fuzz
fuzz: $(VENV)/ready
	$(NEED) $(TEST_PACKAGES) clang-22 libclang-rt-22-dev libomp-22-dev
	@$(call compile,fuzz,build/fuzz --target fuzz_readers)
	$(VENV)/bin/python tests/fuzz/run.py build/fuzz $(SECONDS_EACH) $(READERS)

validate: build $(VENV)/ready
	$(VENV)/bin/python -m validation docs/convergence.svg

install: build
	cmake --install build --prefix "$(PREFIX)"
	if [ "$$(id -u)" = 0 ] && [ -z "$(DESTDIR)" ]; then /sbin/ldconfig; fi

clean:
	rm -rf build

$(VENV)/ready: tests/requirements.txt
	$(NEED) python3 python3-dev python3-venv ca-certificates
	@echo "Installing the tests' Python packages into $(VENV)"
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@
