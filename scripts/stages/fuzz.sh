# only when named: the C API and each file reader under libFuzzer, for TG_FUZZ_SECONDS (600) each
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh

need_build_packages clang-19 libclang-rt-19-dev libcmocka-dev
prepare_for_sanitizers
configure fuzz
cmake --build "$builds/fuzz" --target fuzzers
for source in tests/fuzz/fuzz_*.cpp; do
  name=$(basename "${source#*/fuzz_}" .cpp)
  # Longer inputs are slower, and reach nothing more.
  options=(-max_total_time="${TG_FUZZ_SECONDS:-600}" -max_len=8192 -timeout=60
    -artifact_prefix="$builds/fuzz/$name-")
  [[ ! -f tests/fuzz/$name.dict ]] || options+=(-dict="tests/fuzz/$name.dict")
  seeds=()
  [[ ! -d tests/fuzz/seeds/$name ]] || seeds=("tests/fuzz/seeds/$name" tests/format/fixtures)
  say "Fuzzing $name"
  mkdir -p "$builds/fuzz/corpus/$name"
  "${launcher[@]}" "$builds/fuzz/bin/fuzz_$name" "${options[@]}" "$builds/fuzz/corpus/$name" \
    "${seeds[@]}"
done
