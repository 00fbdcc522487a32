// Devices are numbered: 0 is "CPU" and n is "CPU:n", and then come those of each other kind.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tg {

enum class DeviceKind : uint8_t { Cpu, OpenCl, Cuda };

constexpr int devices_per_kind = 64;

constexpr DeviceKind kind_of_device(int device) {
  return static_cast<DeviceKind>(device / devices_per_kind);
}
constexpr int ordinal_of_device(int device) { return device % devices_per_kind; }
constexpr int device_number(DeviceKind kind, int ordinal) {
  return static_cast<int>(kind) * devices_per_kind + ordinal;
}

// Any device with memory of its own counts, even one that OpenCL runs on the processor.
constexpr bool is_gpu(int device) { return device >= devices_per_kind; }
// The CPU's devices are one processor with one memory.
constexpr bool same_processor(int a, int b) { return a == b || (!is_gpu(a) && !is_gpu(b)); }

// Checks the name, but not that this machine has such a device.
int parse_device(std::string_view name);
std::string device_name(int device);

}  // namespace tg
