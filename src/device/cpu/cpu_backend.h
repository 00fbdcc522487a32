// Kernels on this process's own threads.
#pragma once

#include <memory>

#include "device/backend.h"
#include "device/cpu/executable_image.h"

namespace tg {

class DiskCache;

// The cache must outlive it.
std::unique_ptr<Backend> make_cpu_backend(int threads, DiskCache& cache);

// Code that was compiled earlier, for a processor that this one can stand in for.
std::unique_ptr<MachineCode> load_cpu_code(const Image& image);

}  // namespace tg
