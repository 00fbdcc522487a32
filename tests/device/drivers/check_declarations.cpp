// Compares libtg's own declarations of OpenCL, CUDA and NVRTC with their makers' headers:
// constants, layouts and signatures as it compiles, and the names of symbols as it runs, over any
// drivers.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <cuda.h>
#include <nvrtc.h>

#include <cstdio>
#include <cstring>
#include <type_traits>

#include "device/cuda/api.h"
#include "device/cuda/nvrtc.h"
#include "device/opencl/api.h"

using namespace tg;

static_assert(opencl::success == CL_SUCCESS);
static_assert(opencl::allocation_failure == CL_MEM_OBJECT_ALLOCATION_FAILURE);
static_assert(opencl::out_of_resources == CL_OUT_OF_RESOURCES);
static_assert(opencl::out_of_host_memory == CL_OUT_OF_HOST_MEMORY);
static_assert(opencl::build_failure == CL_BUILD_PROGRAM_FAILURE);
static_assert(opencl::invalid_buffer_size == CL_INVALID_BUFFER_SIZE);
static_assert(opencl::gpu_devices == CL_DEVICE_TYPE_GPU);
static_assert(opencl::all_devices == CL_DEVICE_TYPE_ALL);
static_assert(opencl::read_write == CL_MEM_READ_WRITE);
static_assert(opencl::correctly_rounded_divide_sqrt == CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
static_assert(opencl::blocking == CL_TRUE);
static_assert(opencl::device_type == CL_DEVICE_TYPE);
static_assert(opencl::device_compute_units == CL_DEVICE_MAX_COMPUTE_UNITS);
static_assert(opencl::device_max_group_size == CL_DEVICE_MAX_WORK_GROUP_SIZE);
static_assert(opencl::device_single_fp_config == CL_DEVICE_SINGLE_FP_CONFIG);
static_assert(opencl::device_local_memory_size == CL_DEVICE_LOCAL_MEM_SIZE);
static_assert(opencl::device_endian_little == CL_DEVICE_ENDIAN_LITTLE);
static_assert(opencl::device_available == CL_DEVICE_AVAILABLE);
static_assert(opencl::device_compiler_available == CL_DEVICE_COMPILER_AVAILABLE);
static_assert(opencl::device_model == CL_DEVICE_NAME);
static_assert(opencl::device_driver_version == CL_DRIVER_VERSION);
static_assert(opencl::device_version == CL_DEVICE_VERSION);
static_assert(opencl::device_extensions == CL_DEVICE_EXTENSIONS);
static_assert(opencl::program_binary_sizes == CL_PROGRAM_BINARY_SIZES);
static_assert(opencl::program_binaries == CL_PROGRAM_BINARIES);
static_assert(opencl::program_build_log == CL_PROGRAM_BUILD_LOG);

static_assert(cuda::success == CUDA_SUCCESS);
static_assert(cuda::out_of_memory == CUDA_ERROR_OUT_OF_MEMORY);
static_assert(cuda::non_blocking_stream == CU_STREAM_NON_BLOCKING);
static_assert(cuda::max_threads_per_block == CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
static_assert(cuda::max_shared_memory_per_block == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
static_assert(cuda::multiprocessor_count == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
static_assert(cuda::capability_major == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(cuda::capability_minor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
static_assert(cuda::Nvrtc::out_of_memory == NVRTC_ERROR_OUT_OF_MEMORY && NVRTC_SUCCESS == 0);

static_assert(sizeof(cuda::KernelNode) == sizeof(CUDA_KERNEL_NODE_PARAMS));
static_assert(offsetof(cuda::KernelNode, function) == offsetof(CUDA_KERNEL_NODE_PARAMS, func));
static_assert(offsetof(cuda::KernelNode, grid) == offsetof(CUDA_KERNEL_NODE_PARAMS, gridDimX));
static_assert(offsetof(cuda::KernelNode, block) == offsetof(CUDA_KERNEL_NODE_PARAMS, blockDimX));
static_assert(offsetof(cuda::KernelNode, shared_bytes) ==
              offsetof(CUDA_KERNEL_NODE_PARAMS, sharedMemBytes));
static_assert(offsetof(cuda::KernelNode, parameters) ==
              offsetof(CUDA_KERNEL_NODE_PARAMS, kernelParams));
static_assert(offsetof(cuda::KernelNode, extra) == offsetof(CUDA_KERNEL_NODE_PARAMS, extra));
static_assert(offsetof(cuda::KernelNode, kernel) == offsetof(CUDA_KERNEL_NODE_PARAMS, kern));
static_assert(offsetof(cuda::KernelNode, context) == offsetof(CUDA_KERNEL_NODE_PARAMS, ctx));

namespace {

// Whether the two are passed alike: numbers of one size, or pointers to things that are alike.
template <class Ours, class Theirs>
constexpr bool is_alike() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    using OurTarget = std::remove_pointer_t<Ours>;
    using TheirTarget = std::remove_pointer_t<Theirs>;
    if constexpr (std::is_scalar_v<OurTarget> || std::is_scalar_v<TheirTarget>) {
      return is_alike<OurTarget, TheirTarget>();
    }
    return true;
  } else {
    return !std::is_pointer_v<Ours> && !std::is_pointer_v<Theirs> && sizeof(Ours) == sizeof(Theirs);
  }
}

int mismatches = 0;

template <class Result, class... Ours, class TheirResult, class... Theirs>
void compare(const Entry<Result(Ours...)>& entry, TheirResult (*)(Theirs...), const char* symbol) {
  static_assert(is_alike<Result, TheirResult>() && (is_alike<Ours, Theirs>() && ...));
  if (std::strcmp(entry.name(), symbol) == 0) return;
  std::fprintf(stderr, "libtg loads %s, where the header has %s\n", entry.name(), symbol);
  ++mismatches;
}

// The headers give a function's version through a macro, which is expanded before it is quoted.
#define QUOTED(symbol) #symbol
#define CHECK(entry, function) compare(entry, decltype(&function){}, QUOTED(function))

void check_opencl(const opencl::Api& api) {
  CHECK(api.get_platforms, clGetPlatformIDs);
  CHECK(api.get_devices, clGetDeviceIDs);
  CHECK(api.get_device_info, clGetDeviceInfo);
  CHECK(api.create_context, clCreateContext);
  CHECK(api.create_queue, clCreateCommandQueue);
  CHECK(api.release_queue, clReleaseCommandQueue);
  CHECK(api.flush, clFlush);
  CHECK(api.finish, clFinish);
  CHECK(api.create_buffer, clCreateBuffer);
  CHECK(api.release_buffer, clReleaseMemObject);
  CHECK(api.write_buffer, clEnqueueWriteBuffer);
  CHECK(api.read_buffer, clEnqueueReadBuffer);
  CHECK(api.copy_buffer, clEnqueueCopyBuffer);
  CHECK(api.fill_buffer, clEnqueueFillBuffer);
  CHECK(api.program_from_source, clCreateProgramWithSource);
  CHECK(api.program_from_binary, clCreateProgramWithBinary);
  CHECK(api.build_program, clBuildProgram);
  CHECK(api.get_program_info, clGetProgramInfo);
  CHECK(api.get_build_info, clGetProgramBuildInfo);
  CHECK(api.release_program, clReleaseProgram);
  CHECK(api.create_kernel, clCreateKernel);
  CHECK(api.release_kernel, clReleaseKernel);
  CHECK(api.set_argument, clSetKernelArg);
  CHECK(api.launch, clEnqueueNDRangeKernel);
}

void check_cuda(const cuda::Api& api) {
  CHECK(api.init, cuInit);
  CHECK(api.get_version, cuDriverGetVersion);
  CHECK(api.get_error_name, cuGetErrorName);
  CHECK(api.get_error_text, cuGetErrorString);
  CHECK(api.count_devices, cuDeviceGetCount);
  CHECK(api.get_device, cuDeviceGet);
  CHECK(api.get_name, cuDeviceGetName);
  CHECK(api.get_attribute, cuDeviceGetAttribute);
  CHECK(api.retain_context, cuDevicePrimaryCtxRetain);
  CHECK(api.push_context, cuCtxPushCurrent);
  CHECK(api.pop_context, cuCtxPopCurrent);
  CHECK(api.create_stream, cuStreamCreate);
  CHECK(api.destroy_stream, cuStreamDestroy);
  CHECK(api.synchronize, cuStreamSynchronize);
  CHECK(api.allocate, cuMemAlloc);
  CHECK(api.free, cuMemFree);
  CHECK(api.upload, cuMemcpyHtoDAsync);
  CHECK(api.download, cuMemcpyDtoHAsync);
  CHECK(api.copy, cuMemcpyDtoDAsync);
  CHECK(api.fill, cuMemsetD8Async);
  CHECK(api.load_module, cuModuleLoadData);
  CHECK(api.unload_module, cuModuleUnload);
  CHECK(api.get_function, cuModuleGetFunction);
  CHECK(api.launch, cuLaunchKernel);
  CHECK(api.create_graph, cuGraphCreate);
  CHECK(api.destroy_graph, cuGraphDestroy);
  CHECK(api.add_node, cuGraphAddKernelNode);
  CHECK(api.instantiate, cuGraphInstantiateWithFlags);
  CHECK(api.destroy_instance, cuGraphExecDestroy);
  CHECK(api.update_node, cuGraphExecKernelNodeSetParams);
  CHECK(api.launch_graph, cuGraphLaunch);
}

void check_nvrtc(const cuda::Nvrtc::Api& api) {
  CHECK(api.get_error_text, nvrtcGetErrorString);
  CHECK(api.get_version, nvrtcVersion);
  CHECK(api.count_capabilities, nvrtcGetNumSupportedArchs);
  CHECK(api.get_capabilities, nvrtcGetSupportedArchs);
  CHECK(api.create, nvrtcCreateProgram);
  CHECK(api.destroy, nvrtcDestroyProgram);
  CHECK(api.compile, nvrtcCompileProgram);
  CHECK(api.get_log_size, nvrtcGetProgramLogSize);
  CHECK(api.get_log, nvrtcGetProgramLog);
  CHECK(api.get_ptx_size, nvrtcGetPTXSize);
  CHECK(api.get_ptx, nvrtcGetPTX);
  CHECK(api.get_cubin_size, nvrtcGetCUBINSize);
  CHECK(api.get_cubin, nvrtcGetCUBIN);
}

}  // namespace

int main() {
  check_opencl(opencl::api());
  check_cuda(cuda::api());
  check_nvrtc(cuda::Nvrtc(CUDA_VERSION).api());
  return mismatches == 0 ? 0 : 1;
}
