// OpenCL's programs and kernels.
#pragma once

#include "device/gpu/queue.h"
#include "device/opencl/device.h"

namespace tg::opencl {

std::shared_ptr<GpuModule> build_source(const DeviceInfo& device, const std::string& source);
// Null if the driver refuses it.
std::shared_ptr<GpuModule> build_binary(const DeviceInfo& device, const std::string& binary);

KernelId id_of(const GpuKernel& kernel);

}  // namespace tg::opencl
