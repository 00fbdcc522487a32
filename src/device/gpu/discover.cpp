#include "device/gpu/discover.h"

#include <algorithm>

#include "base/error.h"
#include "device/cuda/cuda_queue.h"
#include "device/gpu/quarantine.h"
#include "device/names.h"
#include "device/opencl/opencl_queue.h"

namespace tg {
namespace {

// At least one, or else an error that says why there is none.
int count_of(DeviceKind kind) {
  int count = 0;
  if (kind == DeviceKind::Cuda) {
    // cuInit may need nvidia-modprobe, a set-user-ID program, to make the device files.
    run_in_quarantine([&] { count = cuda::count_devices(); }, Privileges::Keep);
  } else {
    run_in_quarantine([&] { count = opencl::count_devices(); });
  }
  return count;
}

}  // namespace

std::vector<int> present_devices() {
  std::vector<int> devices = {0};
  for (const DeviceKind kind : {DeviceKind::Cuda, DeviceKind::OpenCl}) {
    try {
      const int count = std::min(count_of(kind), devices_per_kind);
      for (int ordinal = 0; ordinal < count; ++ordinal) {
        devices.push_back(device_number(kind, ordinal));
      }
    } catch (const Error& error) {
      if (error.code() != Code::Device) throw;
    }
  }
  return devices;
}

std::shared_ptr<GpuQueue> open_gpu(int device) {
  const DeviceKind kind = kind_of_device(device);
  const int ordinal = ordinal_of_device(device);
  try {
    if (const int count = count_of(kind); ordinal >= count) {
      fail(Code::Device, "this machine has only ", count, " such device", count == 1 ? "" : "s");
    }
    const auto open = kind == DeviceKind::Cuda ? cuda::open_device : opencl::open_device;
    std::shared_ptr<GpuQueue> queue;
    run_in_quarantine([&] { queue = open(ordinal); });
    return queue;
  } catch (const Error& error) {
    fail(error.code(), device_name(device), " is not available: ", error.what());
  }
}

}  // namespace tg
