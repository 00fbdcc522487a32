// A stand-in for NVIDIA's driver, built on the real cuda.h. It is stricter than the real one:
// queued work runs only when its stream is waited for, the host can't touch device memory, and a
// broken rule ends the process.
#pragma once

#include <cuda.h>

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "host_kernel.h"

struct CUctx_st {
  int capability = 0;
  bool retained = false;
  size_t used_bytes = 0;
};

struct CUstream_st {
  CUcontext context = nullptr;
  std::vector<std::function<void()>> queued;
};

namespace mock {

void require(bool condition, const char* rule);

// Every entry point holds one of these. It counts the call, and needs a current context.
class Call {
 public:
  explicit Call(const char* name);
  CUcontext context() const { return context_; }

  // Only the objects that are alive, and of the current context, may be used.
  template <class Object>
  Object* adopt(Object* object) const {
    owners()[object] = context_;
    return object;
  }
  template <class Object>
  Object& use(Object* object) const {
    const auto found = owners().find(object);
    require(found != owners().end(), "an object is used after its end");
    require(found->second == context_, "an object is used in another context than its own");
    return *object;
  }
  // Its memory is never freed, so that no later object has its address.
  template <class Object>
  void retire(Object* object) const {
    use(object);
    owners().erase(object);
  }
  static bool is_alive(const void* object) { return owners().contains(object); }

 private:
  static std::map<const void*, CUcontext>& owners();
  std::unique_lock<std::mutex> lock_;
  CUcontext context_;
};

struct Stretch {
  CUdeviceptr address = 0;
  size_t bytes = 0;
};

// Queues work, which can reach the blocks of these stretches and no others.
void enqueue(const Call& call, CUstream stream, std::vector<Stretch> reached,
             std::function<void()> work);

}  // namespace mock
