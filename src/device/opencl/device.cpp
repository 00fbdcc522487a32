#include "device/opencl/device.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "base/error.h"
#include "device/opencl/opencl_queue.h"

namespace tg::opencl {
namespace {

std::string text_of(DeviceId device, uint32_t question) {
  return ask_text(api().get_device_info, device, question);
}

// The version reads "OpenCL 1.2 ...", so it sorts as text.
bool is_usable(DeviceId device) {
  return ask_device<uint32_t>(device, device_available) != 0 &&
         ask_device<uint32_t>(device, device_compiler_available) != 0 &&
         ask_device<uint32_t>(device, device_endian_little) != 0 &&
         text_of(device, device_version) >= "OpenCL 1.2";
}

// A platform with no devices, like a loader with no platforms, answers with an error.
template <class Id, class Function, class... Arguments>
std::vector<Id> list(const Function& function, Arguments... arguments) {
  uint32_t count = 0;
  if (function(arguments..., 0, nullptr, &count) != success || count == 0) return {};
  std::vector<Id> ids(count);
  call(function, arguments..., count, ids.data(), nullptr);
  return ids;
}

std::vector<DeviceId> find_devices() {
  const std::vector<Platform> platforms = list<Platform>(api().get_platforms);
  if (platforms.empty()) fail(Code::Device, "OpenCL's loader finds no driver");
  std::vector<DeviceId> devices;
  for (const Platform platform : platforms) {
    for (const DeviceId device : list<DeviceId>(api().get_devices, platform, all_devices)) {
      if (is_usable(device)) devices.push_back(device);
    }
  }
  if (devices.empty()) {
    fail(Code::Device,
         "no OpenCL driver has a little-endian device with OpenCL 1.2 and a compiler");
  }
  std::ranges::stable_partition(devices, [](DeviceId device) {
    return (ask_device<uint64_t>(device, device_type) & gpu_devices) != 0;
  });
  return devices;
}

const std::vector<DeviceId>& devices() {
  static const auto& found = *new std::vector(find_devices());
  return found;
}

Gpu limits_of(DeviceId device) {
  constexpr uint64_t most_threads = 1024;
  return {
      .dialect = Dialect::OpenCl,
      .units = static_cast<int>(ask_device<uint32_t>(device, device_compute_units)),
      .most_threads = static_cast<int>(
          std::min<uint64_t>(ask_device<size_t>(device, device_max_group_size), most_threads)),
      .shared_bytes = ask_device<int64_t>(device, device_local_memory_size),
      .has_float64 = text_of(device, device_extensions).find("cl_khr_fp64") != std::string::npos};
}

DeviceInfo describe(DeviceId device) {
  DeviceInfo info;
  info.id = device;
  info.target.triple = "opencl";
  info.target.cpu = text_of(device, device_model);
  info.target.gpu = limits_of(device);
  info.build_options = "-cl-std=CL1.2 -w";
  if ((ask_device<uint64_t>(device, device_single_fp_config) & correctly_rounded_divide_sqrt) !=
      0) {
    info.build_options += " -cl-fp32-correctly-rounded-divide-sqrt";
  }
  info.identity = concat(info.target.cpu, "\n", text_of(device, device_version), "\n",
                         text_of(device, device_driver_version), "\n", info.build_options);
  info.context = create(api().create_context, nullptr, 1, &device, nullptr, nullptr);
  return info;
}

}  // namespace

int count_devices() { return static_cast<int>(devices().size()); }

const DeviceInfo& device_at(int ordinal) {
  static std::mutex mutex;
  static auto& described = *new std::map<int, DeviceInfo>;
  const std::lock_guard lock(mutex);
  if (!described.contains(ordinal)) described[ordinal] = describe(devices().at(ordinal));
  return described[ordinal];
}

}  // namespace tg::opencl
