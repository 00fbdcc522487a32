// The devices "CUDA:n", in the driver's order.
#pragma once

#include <memory>

#include "device/gpu/queue.h"

namespace tg::cuda {

// At least one, or else Code::Device says why there is none.
int count_devices();
std::shared_ptr<GpuQueue> open_device(int ordinal);

}  // namespace tg::cuda
