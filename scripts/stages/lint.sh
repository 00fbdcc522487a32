# layers, formatting, clang-tidy, ruff, mypy and shellcheck
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh

need_build_packages clang-format-19 clang-tidy-19 libcmocka-dev shellcheck
need_python_tools
scripts/check-layers
files_ending c cpp h | xargs clang-format-19 --dry-run --Werror ||
  die "run scripts/format to mend the files above"
shellcheck --external-sources .ci/run scripts/{lib,stages}/*.sh tests/package/check \
  scripts/{bench,check-layers,demo,format,test}
files_ending py | xargs ruff format --check --quiet
files_ending py | xargs ruff check --quiet
files_ending py | xargs mypy

# Without the precompiled header, which would hide a missing #include.
cmake -S . -B "$builds/lint" -G Ninja -DTG_BUILD_TESTS=ON \
  -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON >/dev/null
# Files that CMake does not build, such as the example, borrow the flags of their nearest kin.
files_ending c cpp | xargs -n 1 -P "$CMAKE_BUILD_PARALLEL_LEVEL" \
  clang-tidy-19 --quiet -p "$builds/lint" --extra-arg=-fno-caret-diagnostics
