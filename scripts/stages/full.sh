# only when named: the long forms of the tests, also of faults under ASan, and then the stage fuzz
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh

need_build_packages clang-19 libclang-rt-19-dev libcmocka-dev python3
configure release
cmake --build "$builds/release"

export TG_TEST_FULL=1
# Not through CTest, whose time limits are for the short forms.
for name in $(ctest --test-dir "$builds/release" --show-only | sed -n 's/^ *Test *#[0-9]*: //p'); do
  [[ $name == */test_* ]] || continue
  say "Running $name"
  (cd "$scratch" && "$builds/release/bin/${name//\//_}")
done

# Only a sanitizer sees unwinding touch dead memory. It is slow, so each allocation fails in one
# manner only.
say "Running faults/test_injected under ASan and UBSan"
prepare_for_sanitizers
configure_asan
cmake --build "$builds/asan" --target faults_test_injected
TG_TEST_FULL=0 TG_TEST_COUNT=1000000 "${launcher[@]}" "$builds/asan/bin/faults_test_injected"

bash scripts/stages/fuzz.sh
