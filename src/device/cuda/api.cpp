#include "device/cuda/api.h"

#include <memory>

#include "base/error.h"

namespace tg::cuda {
namespace {

[[noreturn]] void fail_with(const Api& driver, Status status, const char* function) {
  const char* name = nullptr;
  const char* text = nullptr;
  const bool known = driver.get_error_name(status, &name) == success &&
                     driver.get_error_text(status, &text) == success;
  fail(status == out_of_memory ? Code::Memory : Code::Device, "CUDA's ", function, " failed with ",
       known ? concat(name, ": ", text) : concat("error ", status));
}

const Api& start_driver() {
  std::unique_ptr<Api> driver(new Api{Library("NVIDIA's driver", {{"libcuda.so.1"}})});
  if (const Status status = driver->init(0); status != success) {
    fail_with(*driver, status, driver->init.name());
  }
  return *driver.release();
}

}  // namespace

const Api& loaded_api() {
  static const Api& loaded = start_driver();
  return loaded;
}

const Api& api() {
  loaded_api().process.require_this("CUDA");
  return loaded_api();
}

void check(Status status, const char* function) {
  if (status != success) fail_with(loaded_api(), status, function);
}

}  // namespace tg::cuda
