# shellcheck shell=bash
# Python and libtg's wheel, for the stages that have sourced stage.sh.

python=python

# conda-forge has a PyTorch for the CPU alone, where PyPI's brings gigabytes of CUDA.
need_test_environment() {
  local environment=${builds:?}/python-tests list=scripts/lib/python-tests.txt packages
  if ! command -v micromamba >/dev/null; then
    need_packages python3-dev
    need_python_environment python-tests
    return
  fi
  if ! cmp -s "$list" "$environment/installed.txt"; then
    mapfile -t packages < <(sed 's/^torch==/pytorch-cpu==/' "$list")
    say "Installing ${packages[*]} in $environment"
    rm -rf "$environment"
    micromamba create --yes --quiet --root-prefix "${scratch:?}/mamba" --prefix "$environment" \
      --channel conda-forge python=3.12 pip "${packages[@]}" >&2
    cp "$list" "$environment/installed.txt"
  fi
  python=$environment/bin/python
}

pip_install() {
  "$python" -m pip install --quiet --disable-pip-version-check --root-user-action=ignore "$@"
}

# Puts the package on PYTHONPATH. It needs the environment, and the build of install_library.
install_wheel() {
  say "Building the wheel"
  # With the same compiler, flags and depth of folder as that, ccache has all but the binding.
  local name value settings=(--config-settings "build-dir=$builds/wheel")
  for name in CMAKE_CXX_COMPILER CMAKE_COMPILE_WARNING_AS_ERROR; do
    value=$(sed -n "s/^$name:[A-Z]*=//p" "$builds/release/CMakeCache.txt")
    settings+=(--config-settings "cmake.define.$name=$value")
  done
  pip_install --target "$scratch/site" "${settings[@]}" .
  export PYTHONPATH=$scratch/site PYTHONDONTWRITEBYTECODE=1
}
