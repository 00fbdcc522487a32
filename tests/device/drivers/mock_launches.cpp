// The mock's modules, launches and graphs.
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "mock_cuda.h"

using namespace mock;

struct CUmod_st {
  void* library = nullptr;
};

struct CUfunc_st {
  CUmodule module = nullptr;
  const HostKernel* kernel = nullptr;
};

// A launch, with its own copy of the parameters.
struct CUgraphNode_st {
  CUfunction function = nullptr;
  unsigned groups = 0;
  unsigned threads = 0;
  std::vector<long long> parameters;
};

struct CUgraph_st {
  std::vector<CUgraphNode> nodes;
};

struct CUgraphExec_st {
  CUgraph graph = nullptr;
  std::vector<CUgraphNode_st> nodes;
};

namespace {

CUgraphNode_st launch_of(const Call& call, const CUDA_KERNEL_NODE_PARAMS& given) {
  const CUfunc_st& function = call.use(given.func);
  call.use(function.module);
  require(given.gridDimX >= 1 && given.gridDimX <= INT32_MAX && given.blockDimX >= 1 &&
              given.blockDimX <= 1024,
          "a launch's size is out of range");
  require(given.gridDimY == 1 && given.gridDimZ == 1 && given.blockDimY == 1 &&
              given.blockDimZ == 1 && given.sharedMemBytes == 0 && given.extra == nullptr &&
              given.kern == nullptr,
          "a launch uses what the mock does not have");
  CUgraphNode_st launch = {given.func, given.gridDimX, given.blockDimX, {}};
  for (unsigned i = 0; i < function.kernel->parameters; ++i) {
    launch.parameters.push_back(*static_cast<const long long*>(given.kernelParams[i]));
  }
  return launch;
}

void enqueue_launch(const Call& call, CUstream stream, const CUgraphNode_st& launch) {
  call.use(launch.function->module);
  std::vector<Stretch> reached;
  for (size_t i = 0; i < launch.parameters.size(); ++i) {
    if (!launch.function->kernel->is_pointer[i]) continue;
    reached.push_back({static_cast<CUdeviceptr>(launch.parameters[i]), 0});
  }
  enqueue(call, stream, std::move(reached), [launch] {
    require(Call::is_alive(launch.function->module), "a module is unloaded under a kernel");
    std::vector<void*> pointers;
    for (const long long& value : launch.parameters) {
      pointers.push_back(const_cast<long long*>(&value));
    }
    launch.function->kernel->launch(pointers.data(), launch.groups, launch.threads);
  });
}

}  // namespace

// The mock NVRTC gives the architecture, a blank, and two letters for each byte of a shared object.
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  const Call call("cuModuleLoadData");
  const std::string text = static_cast<const char*>(image);
  const int built_for = std::atoi(text.c_str() + text.find('_') + 1);
  const int capability = call.context()->capability;
  if (text.starts_with("sm_") ? built_for != capability : built_for > capability) {
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
  }
  std::string bytes;
  for (size_t i = text.find(' ') + 1; i + 1 < text.size(); i += 2) {
    bytes += static_cast<char>((text[i] - 'a') * 16 + (text[i + 1] - 'a'));
  }
  char path[] = "/tmp/tg-module-XXXXXX";
  const int file = mkstemp(path);
  const bool written = write(file, bytes.data(), bytes.size()) == std::ssize(bytes);
  close(file);
  void* library = written ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : nullptr;
  unlink(path);
  if (library == nullptr) return CUDA_ERROR_INVALID_IMAGE;
  *module = call.adopt(new CUmod_st{library});
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  const Call call("cuModuleUnload");
  call.retire(module);
  dlclose(module->library);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  const Call call("cuModuleGetFunction");
  const void* kernel = dlsym(call.use(module).library, (std::string("host_") + name).c_str());
  if (kernel == nullptr) return CUDA_ERROR_NOT_FOUND;
  *function = call.adopt(new CUfunc_st{module, static_cast<const HostKernel*>(kernel)});
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** parameters, void** extra) {
  const Call call("cuLaunchKernel");
  enqueue_launch(call, stream,
                 launch_of(call, {function, grid_x, grid_y, grid_z, block_x, block_y, block_z,
                                  shared_bytes, parameters, extra, nullptr, nullptr}));
  return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph* graph, unsigned flags) {
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  *graph = Call("cuGraphCreate").adopt(new CUgraph_st);
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  Call("cuGraphDestroy").retire(graph);
  return CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS* given) {
  const Call call("cuGraphAddKernelNode");
  std::vector<CUgraphNode>& nodes = call.use(graph).nodes;
  require(nodes.empty() ? count == 0 : std::count(after, after + count, nodes.back()) == 1,
          "a graph's kernels could run at once, on memory that they share");
  *node = nodes.emplace_back(new CUgraphNode_st(launch_of(call, *given)));
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* instance, CUgraph graph,
                                     unsigned long long flags) {
  const Call call("cuGraphInstantiateWithFlags");
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  *instance = call.adopt(new CUgraphExec_st{graph, {}});
  for (const CUgraphNode node : call.use(graph).nodes) (*instance)->nodes.push_back(*node);
  return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec instance) {
  Call("cuGraphExecDestroy").retire(instance);
  return CUDA_SUCCESS;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec instance, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* given) {
  const Call call("cuGraphExecKernelNodeSetParams");
  const std::vector<CUgraphNode>& nodes = call.use(call.use(instance).graph).nodes;
  const auto found = std::ranges::find(nodes, node);
  require(found != nodes.end(), "a node is not of the instance's graph");
  instance->nodes.at(found - nodes.begin()) = launch_of(call, *given);
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec instance, CUstream stream) {
  const Call call("cuGraphLaunch");
  for (const CUgraphNode_st& node : call.use(instance).nodes) enqueue_launch(call, stream, node);
  return CUDA_SUCCESS;
}
