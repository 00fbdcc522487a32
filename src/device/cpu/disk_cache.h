// Compiled kernels, kept on disk between processes. Any thread may call these. Nothing here fails:
// a cache that is damaged, unwritable or not the user's own only misses.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "base/file.h"
#include "device/cpu/executable_image.h"
#include "schedule/target.h"

namespace tg {

class Options;

struct DiskCacheSettings {
  std::string folder;  // absolute, or empty for no cache
  int64_t limit = 0;
};

// From the options cache and cache_limit, and the user's home.
DiskCacheSettings disk_cache_settings(const Options& options);

class DiskCache {
 public:
  explicit DiskCache(DiskCacheSettings settings) : settings_(std::move(settings)) {}

  std::optional<Image> find(std::span<const Instruction> kernel, const Target& target) const;
  void store(std::span<const Instruction> kernel, const Target& target, const Image& image);

 private:
  Descriptor open_folder(bool create) const;
  void make_room(const Descriptor& folder, int64_t bytes);

  const DiskCacheSettings settings_;
  std::mutex mutex_;
  int64_t allowance_ = 0;  // the bytes that may be stored before the folder is measured again
};

}  // namespace tg
