# layers, the manual's links, formatting, clang-tidy, ruff, mypy and shellcheck
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh

need_build_packages clang-19 clang-format-19 clang-tidy-19 libcmocka-dev shellcheck python3-dev \
  swig libopenmpi-dev libutf8proc-dev libstb-dev
need_python_tools
scripts/check-layers
python3 tests/docs/check_links.py
files_ending c cpp h | xargs clang-format-19 --dry-run --Werror ||
  die "run scripts/format to mend the files above"
shellcheck --external-sources .ci/run scripts/{lib,stages}/*.sh tests/package/check bindings/java/build-jni \
  scripts/{bench,bundle,check-layers,demo,example,format,lib/mpirun,test}
files_ending py | xargs ruff format --check --quiet
files_ending py | xargs ruff check --quiet
files_ending py | grep -v ^tests/ | xargs mypy

# With Clang's options, and without the precompiled header, which would hide a missing #include.
CC=clang-19 CXX=clang++-19 cmake --fresh -S . -B "$builds/lint" -G Ninja -DTG_BUILD_TESTS=ON \
  -DTG_BUILD_PYTHON=ON -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON >/dev/null
# Files that CMake does not build, such as the example, borrow the flags of their nearest kin.
# The C of the Go and Java bindings is SWIG's or needs jni.h, and their own stages compile it.
# So does the stage devices with the mock driver, which needs NVIDIA's headers.
files_ending c cpp | grep -vE '^(bindings/(go|java)|tests/device/drivers)/' |
  xargs -n 1 -P "$CMAKE_BUILD_PARALLEL_LEVEL" \
  clang-tidy-19 --quiet -p "$builds/lint" --extra-arg=-fno-caret-diagnostics
