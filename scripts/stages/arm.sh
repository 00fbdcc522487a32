# only when named: the kernels, the JIT and the saved files on 64-bit Arm, emulated by QEMU
# shellcheck shell=bash source=scripts/lib/stage.sh
source scripts/lib/stage.sh
# shellcheck source=scripts/lib/toolchains.sh
source scripts/lib/toolchains.sh

# None of these starts another program, which QEMU would leave to the system.
programs=(
  format_test_fixtures format_test_jit_fixtures schedule_test_random_graphs schedule_test_algorithms
  codegen_test_contractions codegen_test_every_kind codegen_test_halves codegen_test_math
  codegen_test_narrow_operands ops_test_known_faults ops_test_order jit_test_replay jit_test_threads
)

need_build_packages g++-aarch64-linux-gnu qemu-user
system=$builds/arm-system
libraries=$system/usr/lib/aarch64-linux-gnu
[[ -f $libraries/libcmocka.so ]] ||
  unpack_packages bookworm arm64 "$system" libllvm19 libcjson-dev libcmocka-dev ||
  die "could not fetch Debian's packages for Arm"

# The headers are the same for every processor, so the system's serve.
link_flags=-Wl,-rpath-link,$libraries:$system/lib/aarch64-linux-gnu
cmake -S . --preset release -B "$builds/arm" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
  -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
  -DCMAKE_{EXE,MODULE,SHARED}_LINKER_FLAGS="$link_flags" -DTG_BUILD_MPI=OFF \
  -DTG_CJSON_LIBRARY="$libraries/libcjson.so" -DTG_CMOCKA_LIBRARY="$libraries/libcmocka.so" \
  -DTG_LLVM_FILE="$libraries/libLLVM.so.19.1" >/dev/null
cmake --build "$builds/arm" --target "${programs[@]}"
for program in "${programs[@]}"; do
  say "On Arm: $program"
  qemu-aarch64 -cpu neoverse-n1 -L "$system" "$builds/arm/bin/$program"
done
