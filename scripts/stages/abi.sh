# that all the last release offered is still there: the C ABI, options, Python's names and flags
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh

need_build_packages abigail-tools python3 python3-dev swig
export PYTHONDONTWRITEBYTECODE=1
python3 bindings/generate --check reference

install_library "$scratch/prefix"
# The folder may remember another Python.
cmake -S . -B "$builds/release" -U '_Python*' -DTG_BUILD_PYTHON=ON \
  -DPython_EXECUTABLE="$(command -v python3)" >/dev/null
cmake --build "$builds/release" --target tg-python >/dev/null
python3 tests/abi/check.py "$builds/release" "$scratch" ${TG_RECORD_ABI:+--record}
python3 tests/abi/test_check.py "$builds/release"
