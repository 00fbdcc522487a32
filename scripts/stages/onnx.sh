# ONNX's own node cases, the importer, and one published model beside ONNX Runtime
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh
# shellcheck source=scripts/lib/wheel.sh
source scripts/lib/wheel.sh
# shellcheck source=scripts/lib/site.sh
source scripts/lib/site.sh

need_build_packages python3
need_test_environment
install_library "$scratch/prefix"
install_wheel
need_site onnx-tests

export PATH=$scratch/prefix/bin:$PATH
HF_HOME=$builds/huggingface TG_THREADS=1 "$python" -m pytest --quiet -n 2 -p no:cacheprovider \
  --basetemp "$scratch/pytest" tests/onnx
