# only when named: the long forms of the tests, such as the soak, and then the stage fuzz
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh

need_build_packages libcmocka-dev python3
configure release
cmake --build "$builds/release"

export TG_TEST_FULL=1
# Not through CTest, whose time limits are for the short forms.
for name in $(ctest --test-dir "$builds/release" --show-only | sed -n 's/^ *Test *#[0-9]*: //p'); do
  [[ $name == */test_* ]] || continue
  say "Running $name"
  (cd "$scratch" && "$builds/release/bin/${name//\//_}")
done

bash scripts/stages/fuzz.sh
