// All that the scenario's steps keep between them, and digests of what a user can see of it.
#pragma once

#include <tg.h>

#include <array>
#include <cstdint>

namespace tg::faults {

struct World {
  // Whether the disk cache has every kernel, so that most steps can do without the compiler.
  bool warm = false;

  tg_context* context = nullptr;
  tg_device* cpu = nullptr;
  tg_tensor* x = nullptr;
  tg_layer* layer = nullptr;
  tg_optimizer* optimizer = nullptr;
  tg_dict* model = nullptr;  // all that training writes
  tg_jit* jit = nullptr;
  tg_tensor* wrapped = nullptr;
  tg_tensor* reader = nullptr;  // lazy, over a value that has been replaced since
  void* loaded = nullptr;
  void* result = nullptr;  // of the last step that gave one

  std::array<float, 2> memory = {1, 2};  // under `wrapped`
  int loans = 0;                         // of memory that the library has yet to release
  std::array<char, 4096> stream = {};
  size_t stream_at = 0;

  void release_handles();
};

struct Digest {
  uint64_t model = 0;
  uint64_t rest = 0;  // gradients, results, the random stream, and the files beside `path`
  friend bool operator==(const Digest&, const Digest&) = default;
};

// These two throw if something can't be read. `path` may be null, here and below.
uint64_t digest_of_model(const World& world);
Digest digest_of(const World& world, const char* path);

// Makes `path` a symbolic link to an older, private file, in a folder with nothing else.
void reset_files(const char* path);
// Whether a half-written file lies anywhere in that folder.
bool has_litter(const char* path);

}  // namespace tg::faults
