# the Python wheel, with every operation compared against PyTorch
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh

# conda-forge has a PyTorch for the CPU alone, where PyPI's brings gigabytes of CUDA.
need_test_environment() {
  local environment=$builds/python-tests list=scripts/lib/python-tests.txt packages
  if ! command -v micromamba >/dev/null; then
    need_packages python3-dev
    need_python_environment python-tests
    return
  fi
  if ! cmp -s "$list" "$environment/installed.txt"; then
    mapfile -t packages < <(sed 's/^torch==/pytorch-cpu==/' "$list")
    say "Installing ${packages[*]} in $environment"
    rm -rf "$environment"
    micromamba create --yes --quiet --root-prefix "$scratch/mamba" --prefix "$environment" \
      --channel conda-forge python=3.12 pip "${packages[@]}" >&2
    cp "$list" "$environment/installed.txt"
  fi
  python=$environment/bin/python
}

need_build_packages ccache
python=python
need_test_environment
python3 bindings/generate --check python
install_library "$scratch/prefix"

say "Building the wheel"
# With the same compiler, flags and depth of folder as above, ccache has all but the binding.
settings=(--config-settings "build-dir=$builds/wheel")
for name in CMAKE_CXX_COMPILER CMAKE_COMPILE_WARNING_AS_ERROR; do
  value=$(sed -n "s/^$name:[A-Z]*=//p" "$builds/release/CMakeCache.txt")
  settings+=(--config-settings "cmake.define.$name=$value")
done
"$python" -m pip install --quiet --disable-pip-version-check --root-user-action=ignore \
  --target "$scratch/site" "${settings[@]}" .
export PYTHONPATH=$scratch/site PYTHONDONTWRITEBYTECODE=1
[[ -f $scratch/site/libtg/py.typed ]] || die "the wheel lacks py.typed"

mkdir "$scratch/calls"
TG_TEST_CALLS=$scratch/calls "$python" -m pytest --quiet -n 2 -p no:cacheprovider \
  --basetemp "$scratch/pytest" tests/python
"$python" tests/python/check_coverage.py include/tg.h "$scratch/calls" tests

say "Training in Python and running in C"
"$python" examples/transformer.py "$scratch"/{transformer.tg,samples.safetensors}
build_with_pkg_config "$scratch/prefix" "$scratch/transformer" -O2 -Wall -Wextra -Werror \
  examples/transformer.c
"$scratch/transformer" "$scratch"/{transformer.tg,samples.safetensors}
