#include "device/opencl/api.h"

#include "base/error.h"

namespace tg::opencl {

const Api& loaded_api() {
  static const Api& loaded = *new Api{Library("OpenCL's loader", {{"libOpenCL.so.1"}})};
  return loaded;
}

const Api& api() {
  loaded_api().process.require_this("OpenCL");
  return loaded_api();
}

void check(Status status, const char* function) {
  if (status == success) return;
  if (status == allocation_failure || status == out_of_host_memory) {
    fail(Code::Memory, "OpenCL's ", function, " ran out of memory");
  }
  fail(Code::Device, "OpenCL's ", function, " failed with error ", status);
}

}  // namespace tg::opencl
