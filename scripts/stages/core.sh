# the tests, the installed package, and the example on generated data
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh

need_build_packages libcmocka-dev python3
configure release
cmake --build "$builds/release"
run_tests release

install_library "$scratch/installed"
mv "$scratch/installed" "$scratch/moved"
tests/package/check "$scratch/moved"
test_example "$scratch/moved" -Werror
