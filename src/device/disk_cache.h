// Bytes by key, such as compiled kernels, kept on disk between processes. Any thread may call
// these. A cache that is damaged, unwritable or not the user's own is no error: it only misses.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"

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

  bool enabled() const { return !settings_.folder.empty(); }
  // The key must say all that the value depends on.
  std::optional<std::string> find(std::string_view key) const;
  void store(std::string_view key, std::string_view value);

 private:
  Descriptor open_folder(bool create) const;
  void make_room(const Descriptor& folder, int64_t bytes);

  const DiskCacheSettings settings_;
  std::mutex mutex_;
  int64_t allowance_ = 0;  // the bytes that may be stored before the folder is measured again
};

}  // namespace tg
