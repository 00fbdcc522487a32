# the tests on OpenCL, through PoCL, and on CUDA, through NVRTC and a mock driver
# shellcheck shell=bash
# shellcheck source=scripts/lib/stage.sh
source scripts/lib/stage.sh
# shellcheck source=scripts/lib/gpu.sh
source scripts/lib/gpu.sh

need_build_packages libcmocka-dev pocl-opencl-icd ocl-icd-libopencl1 opencl-c-headers
need_python_environment cuda-tools
nvidia=$(echo "$builds"/cuda-tools/lib/python*/site-packages/nvidia)
configure release -DTG_BUILD_TESTS=ON \
  "-DTG_CUDA_INCLUDE_DIRS=$nvidia/cuda_runtime/include;$nvidia/cuda_nvrtc/include"
cmake --build "$builds/release" --target "${gpu_programs[@]}" mock_drivers \
  device_gpu_test_{beside_the_cpu,host_state,mock_cuda}
bin=$builds/release/bin

# Each seeded test takes this many cases, since PoCL needs a quarter of a second for a kernel.
export TG_TEST_COUNT=${TG_TEST_COUNT:-3}
export POCL_CACHE_DIR=$scratch/pocl
run_on CL "$bin" "${gpu_programs[@]}" device_gpu_test_{beside_the_cpu,host_state}

export LD_LIBRARY_PATH=$bin/mock:$nvidia/cuda_nvrtc/lib
export TG_REAL_NVRTC=$nvidia/cuda_nvrtc/lib/libnvrtc.so.12
"$bin/check_declarations"
run_on CUDA "$bin" device_gpu_test_{gpu,host_state,mock_cuda} codegen_gpu_test_nests \
  schedule_test_random_graphs
run_on CUDA:2 "$bin" codegen_gpu_test_nests # a card before sm_80
