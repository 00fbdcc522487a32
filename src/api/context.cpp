// Contexts and devices.
#include "api/boundary.h"
#include "device/gpu/discover.h"
#include "runtime/create.h"
#include "runtime/random_state.h"

using namespace tg;
using namespace tg::api;

namespace {

std::shared_ptr<NamedDevice> named(const Device& device) {
  return std::make_shared<NamedDevice>(NamedDevice{device, device_name(device.index)});
}

}  // namespace

tg_context* tg_context_new(const char* options) {
  return make<tg_context>("context_new", [&] { return std::make_shared<Context>(options); });
}

tg_error* tg_context_set(tg_context* context, const char* options) {
  return attempt("context_set", [&] { get(context)->set(options); });
}

bool tg_is_training(tg_context* context) {
  return ask(false, [&] { return is_training(*get(context)); });
}

tg_error* tg_context_set_log(tg_context* context, void (*log)(void*, const char*), void* user,
                             void (*release)(void*)) {
  UserData data(user, release);
  return attempt("context_set_log", [&] {
    const ContextPtr known = get(context);
    if (log == nullptr) return known->set_logger(nullptr);
    known->set_logger(std::make_shared<Context::Logger>(
        [log, held = std::make_shared<UserData>(std::move(data))](const std::string& text) {
          const CallbackScope scope;
          log(held->get(), text.c_str());
        }));
  });
}

tg_error* tg_context_trim(tg_context* context) {
  return attempt("context_trim", [&] { get(context)->trim(); });
}

tg_error* tg_seed(tg_context* context, uint64_t seed) {
  return attempt("seed", [&] { tg::seed(*get(context), seed); });
}

tg_tensor* tg_random_state(tg_context* context) {
  return make<tg_tensor>("random_state", [&] { return copy_random_state(get(context)); });
}

tg_error* tg_set_random_state(tg_context* context, tg_tensor* state) {
  return attempt("set_random_state", [&] { restore_random_state(*get(context), get(state)); });
}

int64_t tg_counter(tg_context* context, const char* name) {
  return ask<int64_t>(-1, [&] { return get(context)->counter(not_null(name, "name")); });
}

tg_device* tg_device_get(tg_context* context, const char* name) {
  return make<tg_device>("device_get", [&] {
    const ContextPtr known = get(context);
    const int device = name != nullptr ? parse_device(name) : known->settings().default_device;
    known->processor(device);
    return named({known, device});
  });
}

tg_dict* tg_devices(tg_context* context) {
  return make<tg_dict>("devices", [&] {
    const ContextPtr known = get(context);
    auto devices = std::make_shared<Dict>();
    for (const int index : present_devices()) {
      const std::shared_ptr<NamedDevice> device = named({known, index});
      devices->set(device->name, object_for<tg_device>(device));
    }
    return devices;
  });
}

const char* tg_device_name(tg_device* device) {
  return ask<const char*>(nullptr, [&] { return get(device)->name.c_str(); });
}

tg_error* tg_synchronize(tg_device* device) {
  return attempt("synchronize", [&] {
    const Device known = get(device)->device;
    known.context->backend(known.index).wait();
  });
}

tg_device* tg_device_of(tg_tensor* x) {
  return make<tg_device>("device_of", [&] { return named(get(x)->device()); });
}
