// The mock's devices, contexts, streams and memory.
#include "mock_cuda.h"

#include <sys/mman.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace mock {
namespace {

constexpr size_t page_bytes = 4096;
constexpr size_t card_bytes = size_t{1} << 30;

struct Block {
  CUcontext context;
  size_t bytes;
  void* pages;
  size_t mapped_bytes;
};

// The second card is newer than the mock NVRTC, and the third too old for its tensor cores to
// serve.
CUctx_st contexts[] = {{90}, {120}, {75}};
bool started = false;
thread_local std::vector<CUcontext> current;
// These outlive whatever a program releases as it exits.
auto& mutex = *new std::mutex;
auto& blocks = *new std::map<CUdeviceptr, Block>;
auto& calls = *new std::map<std::string, long long>;

CUctx_st& context_of(CUdevice device) {
  require(started, "cuInit must come first");
  require(device >= 0 && device < std::ssize(contexts), "there is no such device");
  return contexts[device];
}

const Block& block_of(Stretch stretch, CUcontext context) {
  auto found = blocks.upper_bound(stretch.address);
  require(found != blocks.begin(), "an address is in no live block");
  const auto& [start, block] = *--found;
  require(stretch.address + stretch.bytes <= start + block.bytes, "an address is in no live block");
  require(block.context == context, "an address is of another device");
  return block;
}

void* on_host(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

}  // namespace

void require(bool condition, const char* rule) {
  if (condition) return;
  std::fprintf(stderr, "mock CUDA driver: %s\n", rule);
  std::abort();
}

Call::Call(const char* name) : lock_(mutex), context_(current.empty() ? nullptr : current.back()) {
  require(context_ != nullptr, "this thread has no current context");
  ++calls[name];
}

std::map<const void*, CUcontext>& Call::owners() {
  static auto& all = *new std::map<const void*, CUcontext>;
  return all;
}

void enqueue(const Call& call, CUstream stream, std::vector<Stretch> reached,
             std::function<void()> work) {
  const auto protect = [reached = std::move(reached), context = call.context()](int access) {
    for (const Stretch stretch : reached) {
      const Block& block = block_of(stretch, context);
      mprotect(block.pages, block.mapped_bytes - page_bytes, access);
    }
  };
  call.use(stream).queued.emplace_back([=] {
    protect(PROT_READ | PROT_WRITE);
    work();
    protect(PROT_NONE);
  });
}

}  // namespace mock

using namespace mock;

// For tests: how often a function was called, by its name without any version.
extern "C" long long mock_cuda_calls(const char* name) {
  require(current.empty(), "a context was left current");
  const std::lock_guard lock(mutex);
  return calls[name];
}

CUresult cuInit(unsigned flags) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && *visible == '\0') return CUDA_ERROR_NO_DEVICE;
  std::signal(SIGUSR2, [](int) {});  // for libtg to take out again
  started = flags == 0;
  return started ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDriverGetVersion(int* version) {
  *version = CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = error == CUDA_ERROR_NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : nullptr;
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char** text) { return cuGetErrorName(error, text); }

CUresult cuDeviceGetCount(int* count) {
  *count = std::size(contexts);
  return started ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  context_of(ordinal);
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  std::snprintf(name, size, "Mock card %d", context_of(device).capability);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  const int capability = context_of(device).capability;
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = capability / 10; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = capability % 10; break;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = 4; break;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *value = 1024; break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: *value = 48 << 10; break;
    default: return CUDA_ERROR_INVALID_VALUE;
  }
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  *context = &context_of(device);
  (*context)->retained = true;
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  require(context != nullptr && context->retained, "a context is used before it is retained");
  current.push_back(context);
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  require(!current.empty(), "there is no context to pop");
  *context = current.back();
  current.pop_back();
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  const Call call("cuStreamCreate");
  require(flags == CU_STREAM_NON_BLOCKING, "a stream would wait for the host's default stream");
  *stream = call.adopt(new CUstream_st{call.context(), {}});
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  const Call call("cuStreamSynchronize");
  for (const auto& work : call.use(stream).queued) work();
  stream->queued.clear();
  return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
  const Call call("cuStreamDestroy");
  require(call.use(stream).queued.empty(), "a stream is destroyed with work in it");
  call.retire(stream);
  return CUDA_SUCCESS;
}

// A block ends at a page that is never accessible.
CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  const Call call("cuMemAlloc");
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  if (bytes > card_bytes - call.context()->used_bytes) return CUDA_ERROR_OUT_OF_MEMORY;
  const size_t usable = (bytes + page_bytes - 1) / page_bytes * page_bytes;
  void* pages = mmap(nullptr, usable + page_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return CUDA_ERROR_OUT_OF_MEMORY;
  constexpr size_t alignment = 64;
  *address = reinterpret_cast<CUdeviceptr>(pages) + (usable - bytes) / alignment * alignment;
  blocks[*address] = {call.context(), bytes, pages, usable + page_bytes};
  call.context()->used_bytes += bytes;
  return CUDA_SUCCESS;
}

// The addresses stay taken, so that work which still uses them is caught.
CUresult cuMemFree(CUdeviceptr address) {
  const Call call("cuMemFree");
  const Block block = block_of({address, 0}, call.context());
  require(blocks.erase(address) == 1, "an address inside a block is freed");
  madvise(block.pages, block.mapped_bytes, MADV_DONTNEED);
  call.context()->used_bytes -= block.bytes;
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  enqueue(Call("cuMemcpyHtoDAsync"), stream, {{to, bytes}},
          [=] { std::memcpy(on_host(to), from, bytes); });
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  enqueue(Call("cuMemcpyDtoHAsync"), stream, {{from, bytes}},
          [=] { std::memcpy(to, on_host(from), bytes); });
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  require(to + bytes <= from || from + bytes <= to, "a copy overlaps itself");
  enqueue(Call("cuMemcpyDtoDAsync"), stream, {{to, bytes}, {from, bytes}},
          [=] { std::memcpy(on_host(to), on_host(from), bytes); });
  return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t bytes, CUstream stream) {
  enqueue(Call("cuMemsetD8Async"), stream, {{to, bytes}},
          [=] { std::memset(on_host(to), byte, bytes); });
  return CUDA_SUCCESS;
}
