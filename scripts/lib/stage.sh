# shellcheck shell=bash
# What the stages of scripts/test share. Each runs from the root, with a scratch folder of its own.
# shellcheck source=scripts/lib/common.sh
source scripts/lib/common.sh

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export TG_CACHE=off # so that every run tests the compiler
unset TG_DEVICE TG_THREADS TG_DEBUG # so that no result depends on the shell
launcher=(env) # what the tests are started through

prepare_for_sanitizers() {
  # GCC 12's sanitizers crash at start-up where the kernel randomises more than 28 address bits.
  launcher=(setarch "$(uname -m)" --addr-no-randomize)
  if ! "${launcher[@]}" true 2>/dev/null; then
    launcher=(env)
    say "Address randomisation stays on. If a sanitizer fails to start, set vm.mmap_rnd_bits=28."
  fi
  # The tests of running out of memory need malloc to fail, as it does without a sanitizer.
  export ASAN_OPTIONS=allocator_may_return_null=1:${ASAN_OPTIONS:-}
  export TSAN_OPTIONS=allocator_may_return_null=1:halt_on_error=1:${TSAN_OPTIONS:-}
  export UBSAN_OPTIONS=print_stacktrace=1:${UBSAN_OPTIONS:-}
}

# Without the old cache: if its compiler is another, CMake drops the preset's settings with it.
configure_asan() {
  rm -f "$builds/asan/CMakeCache.txt"
  configure asan
}

# Usage: run_tests PRESET [CTEST_OPTION...]
run_tests() {
  "${launcher[@]}" ctest --test-dir "$builds/$1" --output-on-failure --no-tests=error \
    --parallel "$CMAKE_BUILD_PARALLEL_LEVEL" "${@:2}"
}

# Usage: test_example PREFIX [CC_OPTION...]
test_example() {
  build_example "$1" "$scratch/fashion_mnist" "${@:2}"
  build_classifier "$1" "$scratch/classify" "${@:2}"
  "${launcher[@]}" python3 tests/examples/check_fashion_mnist.py "$scratch"/{fashion_mnist,classify}
}
