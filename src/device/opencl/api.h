// The part of OpenCL 1.2 that libtg uses, declared here so that building needs no headers.
// tests/device/drivers compares it with the real ones.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "device/gpu/library.h"
#include "device/gpu/process.h"

namespace tg::opencl {

using Status = int32_t;
using Platform = struct PlatformObject*;
using DeviceId = struct DeviceObject*;
using ContextId = struct ContextObject*;
using Queue = struct QueueObject*;
using MemoryId = struct MemoryObject*;
using ProgramId = struct ProgramObject*;
using KernelId = struct KernelObject*;
using Event = struct EventObject*;

constexpr Status success = 0;
constexpr Status allocation_failure = -4;
constexpr Status out_of_resources = -5;
constexpr Status out_of_host_memory = -6;
constexpr Status build_failure = -11;
constexpr Status invalid_buffer_size = -61;

constexpr uint64_t gpu_devices = 1 << 2;
constexpr uint64_t all_devices = 0xFFFFFFFF;
constexpr uint64_t read_write = 1;
constexpr uint64_t correctly_rounded_divide_sqrt = 1 << 7;
constexpr uint32_t blocking = 1;

constexpr uint32_t device_type = 0x1000;
constexpr uint32_t device_compute_units = 0x1002;
constexpr uint32_t device_max_group_size = 0x1004;
constexpr uint32_t device_single_fp_config = 0x101B;
constexpr uint32_t device_local_memory_size = 0x1023;
constexpr uint32_t device_endian_little = 0x1026;
constexpr uint32_t device_available = 0x1027;
constexpr uint32_t device_compiler_available = 0x1028;
constexpr uint32_t device_model = 0x102B;
constexpr uint32_t device_driver_version = 0x102D;
constexpr uint32_t device_version = 0x102F;
constexpr uint32_t device_extensions = 0x1030;
constexpr uint32_t program_binary_sizes = 0x1165;
constexpr uint32_t program_binaries = 0x1166;
constexpr uint32_t program_build_log = 0x1183;

struct Api {
  using ContextCallback = void (*)(const char*, const void*, size_t, void*);
  using BuildCallback = void (*)(ProgramId, void*);

  Library library;
  LoadingProcess process = {};

  Entry<Status(uint32_t, Platform*, uint32_t*)> get_platforms = {library, "clGetPlatformIDs"};
  Entry<Status(Platform, uint64_t, uint32_t, DeviceId*, uint32_t*)> get_devices = {
      library, "clGetDeviceIDs"};
  Entry<Status(DeviceId, uint32_t, size_t, void*, size_t*)> get_device_info = {library,
                                                                               "clGetDeviceInfo"};
  Entry<ContextId(const intptr_t*, uint32_t, const DeviceId*, ContextCallback, void*, Status*)>
      create_context = {library, "clCreateContext"};
  Entry<Queue(ContextId, DeviceId, uint64_t, Status*)> create_queue = {library,
                                                                       "clCreateCommandQueue"};
  Entry<Status(Queue)> release_queue = {library, "clReleaseCommandQueue"};
  Entry<Status(Queue)> flush = {library, "clFlush"};
  Entry<Status(Queue)> finish = {library, "clFinish"};

  Entry<MemoryId(ContextId, uint64_t, size_t, void*, Status*)> create_buffer = {library,
                                                                                "clCreateBuffer"};
  Entry<Status(MemoryId)> release_buffer = {library, "clReleaseMemObject"};
  Entry<Status(Queue, MemoryId, uint32_t, size_t, size_t, const void*, uint32_t, const Event*,
               Event*)>
      write_buffer = {library, "clEnqueueWriteBuffer"};
  Entry<Status(Queue, MemoryId, uint32_t, size_t, size_t, void*, uint32_t, const Event*, Event*)>
      read_buffer = {library, "clEnqueueReadBuffer"};
  Entry<Status(Queue, MemoryId, MemoryId, size_t, size_t, size_t, uint32_t, const Event*, Event*)>
      copy_buffer = {library, "clEnqueueCopyBuffer"};
  Entry<Status(Queue, MemoryId, const void*, size_t, size_t, size_t, uint32_t, const Event*,
               Event*)>
      fill_buffer = {library, "clEnqueueFillBuffer"};

  Entry<ProgramId(ContextId, uint32_t, const char**, const size_t*, Status*)> program_from_source =
      {library, "clCreateProgramWithSource"};
  Entry<ProgramId(ContextId, uint32_t, const DeviceId*, const size_t*, const unsigned char**,
                  Status*, Status*)>
      program_from_binary = {library, "clCreateProgramWithBinary"};
  Entry<Status(ProgramId, uint32_t, const DeviceId*, const char*, BuildCallback, void*)>
      build_program = {library, "clBuildProgram"};
  Entry<Status(ProgramId, uint32_t, size_t, void*, size_t*)> get_program_info = {
      library, "clGetProgramInfo"};
  Entry<Status(ProgramId, DeviceId, uint32_t, size_t, void*, size_t*)> get_build_info = {
      library, "clGetProgramBuildInfo"};
  Entry<Status(ProgramId)> release_program = {library, "clReleaseProgram"};

  Entry<KernelId(ProgramId, const char*, Status*)> create_kernel = {library, "clCreateKernel"};
  Entry<Status(KernelId)> release_kernel = {library, "clReleaseKernel"};
  Entry<Status(KernelId, uint32_t, size_t, const void*)> set_argument = {library, "clSetKernelArg"};
  Entry<Status(Queue, KernelId, uint32_t, const size_t*, const size_t*, const size_t*, uint32_t,
               const Event*, Event*)>
      launch = {library, "clEnqueueNDRangeKernel"};
};

// Loads the system's loader on first use. A failure is not remembered.
const Api& loaded_api();
// The same, but refused after a fork.
const Api& api();

void check(Status status, const char* function);

template <class Function, class... Arguments>
void call(const Function& function, Arguments... arguments) {
  check(function(arguments...), function.name());
}

// For a function that returns an object, and its status through a last parameter.
template <class Function, class... Arguments>
auto create(const Function& function, Arguments... arguments) {
  Status status = success;
  auto* object = function(arguments..., &status);
  check(status, function.name());
  return object;
}

// For destructors. After a fork there is nothing left to release.
template <class Object>
void release(Entry<Status(Object)> Api::* function, Object object) noexcept {
  const Api& driver = loaded_api();
  if (driver.process.is_this()) (driver.*function)(object);
}

// For a function that fills a text, once it has been asked for the size.
template <class Function, class... Arguments>
std::string ask_text(const Function& function, Arguments... arguments) {
  size_t size = 0;
  call(function, arguments..., size_t{0}, nullptr, &size);
  std::string text(size, '\0');
  call(function, arguments..., size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

template <class Number>
Number ask_device(DeviceId device, uint32_t question) {
  Number answer = 0;
  call(api().get_device_info, device, question, sizeof answer, &answer, nullptr);
  return answer;
}

}  // namespace tg::opencl
