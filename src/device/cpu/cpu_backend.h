// Kernels on this process's own threads.
#pragma once

#include <memory>

#include "device/backend.h"
#include "device/cpu/disk_cache.h"

namespace tg {

std::unique_ptr<Backend> make_cpu_backend(int threads, DiskCacheSettings cache);

}  // namespace tg
