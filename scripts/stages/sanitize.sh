# the tests and the example under ASan and UBSan, the tests of threads under TSan
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh

need_build_packages clang-19 libclang-rt-19-dev libcmocka-dev python3
prepare_for_sanitizers

configure_asan
cmake --build "$builds/asan"
run_tests asan
cmake --install "$builds/asan" --prefix "$scratch/asan" >/dev/null
CC=clang-19 test_example "$scratch/asan" -fsanitize=address,undefined -fno-sanitize-recover=all \
  -fsanitize-link-c++-runtime -lstdc++

configure tsan
cmake --build "$builds/tsan" --target thread_tests
run_tests tsan --label-regex threads
