// An OpenCL device and its context, which every queue of the process shares.
#pragma once

#include <string>

#include "device/opencl/api.h"
#include "schedule/target.h"

namespace tg::opencl {

struct DeviceInfo {
  DeviceId id = nullptr;
  ContextId context = nullptr;
  Target target;
  std::string build_options;
  std::string identity;
};

// It lasts as long as the process.
const DeviceInfo& device_at(int ordinal);

}  // namespace tg::opencl
