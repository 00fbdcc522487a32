// The devices "CL:n": the GPUs of every platform, and then the other devices.
#pragma once

#include <memory>

#include "device/gpu/queue.h"

namespace tg::opencl {

// At least one, or else Code::Device says why there is none.
int count_devices();
std::shared_ptr<GpuQueue> open_device(int ordinal);

}  // namespace tg::opencl
