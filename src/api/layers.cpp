// Layers.
#include "api/boundary.h"

using namespace tg;
using namespace tg::api;

namespace {

// `build` gets the checked device.
template <class Build>
tg_layer* layer_on(const char* name, tg_device* device, const Build& build) {
  return make<tg_layer>(name, [&] { return std::make_shared<Layer>(build(get(device)->device)); });
}

}  // namespace

tg_layer* tg_linear_layer(tg_device* device, int64_t inputs, int64_t outputs, const char* options) {
  return layer_on("linear_layer", device,
                  [&](const Device& on) { return linear_layer(on, inputs, outputs, options); });
}

tg_layer* tg_conv_layer(tg_device* device, int64_t inputs, int64_t outputs, const int64_t* kernel,
                        size_t count, const char* options) {
  return layer_on("conv_layer", device, [&](const Device& on) {
    return conv_layer(on, inputs, outputs, sizes_of(kernel, count, "kernel"), options);
  });
}

tg_layer* tg_conv_transpose_layer(tg_device* device, int64_t inputs, int64_t outputs,
                                  const int64_t* kernel, size_t count, const char* options) {
  return layer_on("conv_transpose_layer", device, [&](const Device& on) {
    return conv_transpose_layer(on, inputs, outputs, sizes_of(kernel, count, "kernel"), options);
  });
}

tg_layer* tg_layernorm_layer(tg_device* device, const int64_t* shape, size_t ndim,
                             const char* options) {
  return layer_on("layernorm_layer", device, [&](const Device& on) {
    return layernorm_layer(on, sizes_of(shape, ndim), options);
  });
}

tg_layer* tg_layernorm2d_layer(tg_device* device, int64_t channels, const char* options) {
  return layer_on("layernorm2d_layer", device,
                  [&](const Device& on) { return layernorm2d_layer(on, channels, options); });
}

tg_layer* tg_groupnorm_layer(tg_device* device, int64_t groups, int64_t channels,
                             const char* options) {
  return layer_on("groupnorm_layer", device,
                  [&](const Device& on) { return groupnorm_layer(on, groups, channels, options); });
}

tg_layer* tg_instancenorm_layer(tg_device* device, int64_t channels, const char* options) {
  return layer_on("instancenorm_layer", device, [&](const Device& on) {
    return groupnorm_layer(on, channels, channels, options);
  });
}

tg_layer* tg_batchnorm_layer(tg_device* device, int64_t channels, const char* options) {
  return layer_on("batchnorm_layer", device,
                  [&](const Device& on) { return batchnorm_layer(on, channels, options); });
}

tg_layer* tg_rmsnorm_layer(tg_device* device, int64_t size, const char* options) {
  return layer_on("rmsnorm_layer", device,
                  [&](const Device& on) { return rmsnorm_layer(on, size, options); });
}

tg_layer* tg_embedding_layer(tg_device* device, int64_t rows, int64_t size, const char* options) {
  return layer_on("embedding_layer", device,
                  [&](const Device& on) { return embedding_layer(on, rows, size, options); });
}

tg_layer* tg_lstm_cell_layer(tg_device* device, int64_t inputs, int64_t hidden,
                             const char* options) {
  return layer_on("lstm_cell_layer", device,
                  [&](const Device& on) { return lstm_cell_layer(on, inputs, hidden, options); });
}

tg_tensor* tg_layer_call(tg_layer* layer, tg_tensor* x) {
  return make<tg_tensor>("layer_call", [&] { return get(layer)->call(get(x)); });
}

tg_error* tg_layer_step(tg_layer* layer, tg_tensor* x, tg_tensor* h, tg_tensor* c,
                        tg_tensor** next_h, tg_tensor** next_c) {
  return attempt("layer_step", [&] {
    hand_out_each({next_h, next_c},
                  [&] { return get(layer)->step(get(x), get_optional(h), get_optional(c)); });
  });
}
