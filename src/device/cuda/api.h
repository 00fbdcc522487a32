// The part of CUDA's driver API that libtg uses, declared here so that building needs no toolkit.
// The names are those that cuda.h 12 maps its own to. tests/device/drivers compares the two.
#pragma once

#include <cstddef>
#include <cstdint>

#include "device/gpu/library.h"
#include "device/gpu/process.h"

namespace tg::cuda {

using Status = int;
using DeviceId = int;
using Address = unsigned long long;
using ContextId = struct ContextObject*;
using StreamId = struct StreamObject*;
using ModuleId = struct ModuleObject*;
using FunctionId = struct FunctionObject*;
using GraphId = struct GraphObject*;
using GraphNode = struct GraphNodeObject*;
using GraphExec = struct GraphExecObject*;

constexpr Status success = 0;
constexpr Status out_of_memory = 2;

constexpr unsigned non_blocking_stream = 1;

constexpr int max_threads_per_block = 1;
constexpr int max_shared_memory_per_block = 8;
constexpr int multiprocessor_count = 16;
constexpr int capability_major = 75;
constexpr int capability_minor = 76;

struct KernelNode {
  FunctionId function = nullptr;
  unsigned grid[3] = {};
  unsigned block[3] = {};
  unsigned shared_bytes = 0;
  void** parameters = nullptr;
  void** extra = nullptr;
  // These two serve only in place of `function`.
  void* kernel = nullptr;
  ContextId context = nullptr;
};

struct Api {
  Library library;
  LoadingProcess process = {};

  Entry<Status(unsigned)> init = {library, "cuInit"};
  Entry<Status(int*)> get_version = {library, "cuDriverGetVersion"};
  Entry<Status(Status, const char**)> get_error_name = {library, "cuGetErrorName"};
  Entry<Status(Status, const char**)> get_error_text = {library, "cuGetErrorString"};

  Entry<Status(int*)> count_devices = {library, "cuDeviceGetCount"};
  Entry<Status(DeviceId*, int)> get_device = {library, "cuDeviceGet"};
  Entry<Status(char*, int, DeviceId)> get_name = {library, "cuDeviceGetName"};
  Entry<Status(int*, int, DeviceId)> get_attribute = {library, "cuDeviceGetAttribute"};
  Entry<Status(ContextId*, DeviceId)> retain_context = {library, "cuDevicePrimaryCtxRetain"};
  Entry<Status(ContextId)> push_context = {library, "cuCtxPushCurrent_v2"};
  Entry<Status(ContextId*)> pop_context = {library, "cuCtxPopCurrent_v2"};

  Entry<Status(StreamId*, unsigned)> create_stream = {library, "cuStreamCreate"};
  Entry<Status(StreamId)> destroy_stream = {library, "cuStreamDestroy_v2"};
  Entry<Status(StreamId)> synchronize = {library, "cuStreamSynchronize"};

  Entry<Status(Address*, size_t)> allocate = {library, "cuMemAlloc_v2"};
  Entry<Status(Address)> free = {library, "cuMemFree_v2"};
  Entry<Status(Address, const void*, size_t, StreamId)> upload = {library, "cuMemcpyHtoDAsync_v2"};
  Entry<Status(void*, Address, size_t, StreamId)> download = {library, "cuMemcpyDtoHAsync_v2"};
  Entry<Status(Address, Address, size_t, StreamId)> copy = {library, "cuMemcpyDtoDAsync_v2"};
  Entry<Status(Address, unsigned char, size_t, StreamId)> fill = {library, "cuMemsetD8Async"};

  Entry<Status(ModuleId*, const void*)> load_module = {library, "cuModuleLoadData"};
  Entry<Status(ModuleId)> unload_module = {library, "cuModuleUnload"};
  Entry<Status(FunctionId*, ModuleId, const char*)> get_function = {library, "cuModuleGetFunction"};
  Entry<Status(FunctionId, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
               StreamId, void**, void**)>
      launch = {library, "cuLaunchKernel"};

  Entry<Status(GraphId*, unsigned)> create_graph = {library, "cuGraphCreate"};
  Entry<Status(GraphId)> destroy_graph = {library, "cuGraphDestroy"};
  Entry<Status(GraphNode*, GraphId, const GraphNode*, size_t, const KernelNode*)> add_node = {
      library, "cuGraphAddKernelNode_v2"};
  Entry<Status(GraphExec*, GraphId, unsigned long long)> instantiate = {
      library, "cuGraphInstantiateWithFlags"};
  Entry<Status(GraphExec)> destroy_instance = {library, "cuGraphExecDestroy"};
  Entry<Status(GraphExec, GraphNode, const KernelNode*)> update_node = {
      library, "cuGraphExecKernelNodeSetParams_v2"};
  Entry<Status(GraphExec, StreamId)> launch_graph = {library, "cuGraphLaunch"};
};

// Loads and starts the driver on first use. A failure is not remembered.
const Api& loaded_api();
// The same, but refused after a fork.
const Api& api();

void check(Status status, const char* function);

template <class Function, class... Arguments>
void call(const Function& function, Arguments... arguments) {
  check(function(arguments...), function.name());
}

// Makes a context this thread's own for a while. The host may have another, which comes back.
class InContext {
 public:
  explicit InContext(ContextId context) { call(api().push_context, context); }
  ~InContext() {
    ContextId popped = nullptr;
    loaded_api().pop_context(&popped);
  }
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
};

}  // namespace tg::cuda
