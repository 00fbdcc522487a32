# the Python wheel, with every operation compared against PyTorch
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh
# shellcheck source=scripts/lib/wheel.sh
source scripts/lib/wheel.sh

need_build_packages python3
need_test_environment
python3 bindings/generate --check python
install_library "$scratch/prefix"
install_wheel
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
