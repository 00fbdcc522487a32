# only when named: the lines of src/ that the tests of C, C++, Python and ONNX run
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh
# shellcheck source=scripts/lib/wheel.sh
source scripts/lib/wheel.sh
# shellcheck source=scripts/lib/site.sh
source scripts/lib/site.sh

need_build_packages libcmocka-dev swig
need_test_environment
need_site onnx-tests
python=$(command -v "$python")
need_python_environment coverage-tools
export HF_HOME=$builds/huggingface

builds=$builds/coverage
configure release -DCMAKE_CXX_FLAGS="--coverage -w" -DTG_BUILD_PYTHON=ON -DPython_EXECUTABLE="$python"
cmake --build "$builds/release"
find "$builds/release" -name '*.gcda' -delete

run_tests release
PATH=$builds/release/bin:$PATH PYTHONPATH=$builds/release/python:$PYTHONPATH PYTHONDONTWRITEBYTECODE=1 \
  bash -c 'for folder in python onnx; do
    "$0" -m pytest --quiet -n 2 -p no:cacheprovider --basetemp "$1" tests/$folder || exit
  done' "$python" "$scratch/pytest"

# Threads add to the counters without a lock, so a count may be off, and even negative.
gcovr -j "$CMAKE_BUILD_PARALLEL_LEVEL" --root . --filter src/ --gcov-ignore-parse-errors all \
  --merge-lines --txt "$builds/lines.txt" --print-summary "$builds/release"
say "Each file's missing lines are in $builds/lines.txt"
