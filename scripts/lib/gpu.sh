# shellcheck shell=bash
# What the stages devices and cuda share: the test programs that can run on any device.

# None of these runs a kernel on the CPU, so they need no LLVM.
# shellcheck disable=SC2034 # the stages read it
gpu_programs=(
  device_gpu_test_gpu codegen_gpu_test_nests schedule_test_random_graphs format_test_onnx
  jit_test_replay jit_test_state jit_test_variables jit_test_threads jit_test_random_programs
)

# Usage: [VARIABLE=VALUE...] run_on DEVICE FOLDER PROGRAM...
run_on() {
  say "On $1: ${*:3}"
  # shellcheck disable=SC2016 # the inner shell expands them
  printf '%s\n' "${@:3}" | TG_TEST_DEVICE=$1 xargs -P "$CMAKE_BUILD_PARALLEL_LEVEL" -I '{}' \
    sh -c 'output=$(timeout 900 "$0" 2>&1) || { echo "$output"; echo "FAILED: $0"; exit 1; }' "$2/{}"
}
