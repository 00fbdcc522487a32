# files passed both ways between the tg command and safetensors and NumPy
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh

need_build_packages python3
need_python_environment python-peers
install_library "$scratch/interop"
python tests/interop/check_formats.py "$scratch/interop/bin/tg"
