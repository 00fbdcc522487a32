# only when named: the tests and the benchmark on an NVIDIA card, with no LLVM and nothing installed
# shellcheck shell=bash
# shellcheck source=scripts/lib/stage.sh
source scripts/lib/stage.sh
# shellcheck source=scripts/lib/gpu.sh
source scripts/lib/gpu.sh

python=${TG_BENCH_PYTHON:-python3}
bundle=$builds/bundle
options=(-DTG_BUILD_LLVM=OFF -DTG_BUILD_MPI=OFF -DTG_BUILD_TESTS=ON)
if [[ -d $bundle ]]; then
  libraries=$(echo "$bundle"/usr/lib/*-linux-gnu)
  export SWIG_LIB=$bundle/usr/share/swig4.0 LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  options+=("-DCMAKE_PREFIX_PATH=$bundle/usr" "-DSWIG_EXECUTABLE=$bundle/usr/bin/swig4.0")
else
  say "There is no $bundle, so what scripts/bundle would put there must be installed."
fi

# libtg finds a toolkit's NVRTC, but that may be missing or not suit the driver. PyTorch's or the
# bundle's will do, wherever Python keeps its packages.
mapfile -t packages < <("$python" -c 'import sys; print(*sys.path[1:], sep="\n")')
while read -r folder; do
  export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$folder
done < <(find "${packages[@]/%//nvidia}" "$bundle" -name 'libnvrtc.so.*' -printf '%h\n' 2>/dev/null)

build=$builds/cuda
cmake -S . -B "$build" "${options[@]}" -DTG_BUILD_PYTHON=OFF >/dev/null
cmake --build "$build" --target tg-cli "${gpu_programs[@]}"
"$build/bin/tg" devices
run_on CUDA "$build/bin" "${gpu_programs[@]}"

"$python" -c 'import torch; assert torch.cuda.is_available()' ||
  die "the tests passed, but the benchmark needs a PyTorch that sees the card: set TG_BENCH_PYTHON"
cmake -S . -B "$build" -DTG_BUILD_PYTHON=ON "-DPython_EXECUTABLE=$(command -v "$python")" >/dev/null
cmake --build "$build" --target tg-python
PYTHONPATH=$build/python "$python" bench/main.py --device CUDA --peers pytorch
