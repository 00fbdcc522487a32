#include "device/names.h"

#include "base/error.h"

namespace tg {
namespace {

constexpr const char* kind_names[] = {"CPU", "CL", "CUDA"};

}  // namespace

int parse_device(std::string_view name) {
  for (int kind = 0; kind < std::ssize(kind_names); ++kind) {
    if (!name.starts_with(kind_names[kind])) continue;
    const int first = kind * devices_per_kind;
    if (name == concat(kind_names[kind], ":0")) return first;
    for (int device = first; device < first + devices_per_kind; ++device) {
      if (name == device_name(device)) return device;
    }
  }
  constexpr size_t longest_shown = 64;
  fail(Code::Device, "unknown device \"", name.substr(0, longest_shown),
       "\": the devices are CPU, CL and CUDA, each also with a number up to ", devices_per_kind - 1,
       ", as in CPU:1");
}

std::string device_name(int device) {
  const char* kind = kind_names[device / devices_per_kind];
  return ordinal_of_device(device) == 0 ? kind : concat(kind, ":", ordinal_of_device(device));
}

}  // namespace tg
