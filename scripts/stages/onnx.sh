# ONNX's own node cases, the importer, and one published model beside ONNX Runtime
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh
# shellcheck source=scripts/lib/wheel.sh
source scripts/lib/wheel.sh

need_build_packages ccache
need_test_environment
install_library "$scratch/prefix"
install_wheel

# Apart from the environment, since conda-forge's PyTorch holds protobuf to one version.
site=$builds/onnx-tests list=scripts/lib/onnx-tests.txt
if ! cmp -s "$list" "$site/installed.txt"; then
  say "Installing $(xargs <"$list") in $site"
  rm -rf "$site"
  pip_install --target "$site" -r "$list"
  cp "$list" "$site/installed.txt"
fi

export PYTHONPATH=$PYTHONPATH:$site PATH=$scratch/prefix/bin:$PATH
HF_HOME=$builds/huggingface TG_THREADS=1 "$python" -m pytest --quiet -n 2 -p no:cacheprovider \
  --basetemp "$scratch/pytest" tests/onnx
