# shellcheck shell=bash
# What the stages of scripts/test share. Each runs from the root, with a scratch folder of its own.
# shellcheck source=scripts/lib/common.sh
source scripts/lib/common.sh

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export TG_CACHE=off # so that every run tests the compiler
unset TG_DEVICE TG_THREADS TG_DEBUG # so that no result depends on the shell
launcher=(env) # what the tests are started through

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
