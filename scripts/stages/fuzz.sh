# only when named: each file reader under libFuzzer, for TG_FUZZ_SECONDS (600) each
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh

need_build_packages ccache clang-19 libclang-rt-19-dev libcmocka-dev
configure fuzz
cmake --build "$builds/fuzz" --target fuzzers
for source in tests/fuzz/fuzz_*.cpp; do
  name=$(basename "${source#*/fuzz_}" .cpp)
  options=(-max_total_time="${TG_FUZZ_SECONDS:-600}" -timeout=30 -artifact_prefix="$builds/fuzz/")
  [[ ! -f tests/fuzz/$name.dict ]] || options+=(-dict="tests/fuzz/$name.dict")
  seeds=(tests/format/fixtures)
  [[ ! -d tests/fuzz/seeds/$name ]] || seeds+=("tests/fuzz/seeds/$name")
  say "Fuzzing $name"
  mkdir -p "$builds/fuzz/corpus/$name"
  "$builds/fuzz/bin/fuzz_$name" "${options[@]}" "$builds/fuzz/corpus/$name" "${seeds[@]}"
done
