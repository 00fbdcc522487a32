# collectives, data-parallel training and the example, on two and three ranks under mpirun
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh

need_build_packages libcmocka-dev python3 libopenmpi-dev openmpi-bin iproute2
configure release
cmake --build "$builds/release" --target mpi_tests
install_library "$scratch/prefix"
build_example "$scratch/prefix" "$scratch/fashion_mnist" -Werror
build_classifier "$scratch/prefix" "$scratch/classify" -Werror
python3 -B tests/mpi/check_mpi.py "$scratch"/{fashion_mnist,classify,prefix} "$builds/release/bin"
