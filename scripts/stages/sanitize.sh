# the tests and the example under ASan and UBSan, the tests of threads under TSan
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh

need_build_packages ccache libcmocka-dev python3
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

configure asan
cmake --build "$builds/asan"
run_tests asan
cmake --install "$builds/asan" --prefix "$scratch/asan" >/dev/null
test_example "$scratch/asan" -fsanitize=address,undefined -fno-sanitize-recover=all

configure tsan
cmake --build "$builds/tsan" --target thread_tests
run_tests tsan --tests-regex thread
