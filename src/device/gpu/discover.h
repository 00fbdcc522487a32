// Finding this machine's GPUs. A driver is loaded when one of its devices is first asked for.
#pragma once

#include <memory>
#include <vector>

#include "device/gpu/queue.h"

namespace tg {

// The CPU, and every GPU that a driver reports.
std::vector<int> present_devices();

// With a queue of its own. Code::Device says why there is no such device.
std::shared_ptr<GpuQueue> open_gpu(int device);

}  // namespace tg
