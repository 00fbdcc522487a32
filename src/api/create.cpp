// Making tensors. `Size` is int64_t, or a tensor for the _sym twins.
#include "runtime/create.h"

#include "api/boundary.h"
#include "ops/ramp.h"
#include "runtime/distributions.h"

using namespace tg;
using namespace tg::api;

namespace {

using Numbers = std::span<const Node>;

// `body` gets the checked device, dtype and shape, and then the rest.
template <class Size, class Body, class... Rest>
tg_tensor* shaped(const char* name, tg_device* device, tg_dtype dtype, const Size* shape,
                  size_t ndim, const Body& body, Rest... rest) {
  return make<tg_tensor>(name, [&] {
    const Device where = get(device)->device;
    const Shape sizes = sizes_of(shape, ndim);
    const DType type = dtype_of(dtype);
    ops::check_shape(sizes);
    return body(where, type, sizes, rest...);
  });
}

auto drawn_by(Node (*distribution)(const ops::Draw&, const Shape&, DType)) {
  return [=](const Device& device, DType dtype, const Shape& shape) {
    return drawn(device, {},
                 [&](const ops::Draw& draw, Numbers) { return distribution(draw, shape, dtype); });
  };
}

TensorPtr input(const Device& device, DType dtype, const Shape& shape) {
  return Tensor::make(device.context,
                      placeholder_value({dtype, shape, device.index}, Origin::Input));
}

TensorPtr eye(const Device& device, DType dtype, const Shape& shape) {
  return generated(device, {}, [&](Numbers) { return ops::eye(shape[0], shape[1], dtype); });
}

template <class Size>
tg_tensor* arange(tg_device* device, tg_dtype dtype, Size start, Size stop, int64_t step) {
  return make<tg_tensor>("arange", [&] {
    const Device where = get(device)->device;
    const Size ends[] = {start, stop};
    const Shape bounds = sizes_of(ends, 2);
    return generated(where, {}, [&](Numbers) {
      return ops::arange(bounds[0], bounds[1], step, dtype_of(dtype));
    });
  });
}

// `plan` gets the checked dtype, and gives an ops::Ramp.
template <class Plan>
tg_tensor* ramp(const char* name, tg_device* device, tg_dtype dtype, const Plan& plan) {
  return make<tg_tensor>(name, [&] {
    const Device where = get(device)->device;
    const DType type = dtype_of(dtype);
    const ops::Ramp planned = plan(type);
    Values numbers;
    for (const double number : planned.numbers) numbers.push_back(weak_float(number, where.index));
    return generated(where, numbers,
                     [&](Numbers nodes) { return ops::ramp(planned, nodes, type); });
  });
}

}  // namespace

tg_tensor* tg_from_data(tg_device* device, tg_dtype dtype, const int64_t* shape, size_t ndim,
                        const void* data, size_t nbytes) {
  return shaped("from_data", device, dtype, shape, ndim,
                [&](const Device& where, DType type, const Shape& sizes) {
                  return from_data(where, type, sizes, static_cast<const std::byte*>(data), nbytes);
                });
}

tg_tensor* tg_wrap(tg_device* device, tg_dtype dtype, const int64_t* shape, const int64_t* strides,
                   size_t ndim, void* data, void (*release)(void*), void* user,
                   const char* options) {
  UserData owner(user, release);
  return shaped("wrap", device, dtype, shape, ndim,
                [&](const Device& where, DType type, const Shape& sizes) {
                  Borrowed memory = {static_cast<std::byte*>(data), std::nullopt,
                                     Options(options, {"readonly"}).flag("readonly", false),
                                     std::make_shared<UserData>(std::move(owner))};
                  if (strides != nullptr) memory.strides = integers_of(strides, ndim, "strides");
                  return wrap(where, type, sizes, std::move(memory));
                });
}

tg_tensor* tg_scalar(tg_device* device, double value) {
  return make<tg_tensor>("scalar", [&] {
    const Device where = get(device)->device;
    return Tensor::make(where.context, weak_float(value, where.index));
  });
}

tg_tensor* tg_scalar_int(tg_device* device, int64_t value) {
  return make<tg_tensor>("scalar_int", [&] {
    const Device where = get(device)->device;
    return Tensor::make(where.context, weak_integer(value, where.index));
  });
}

tg_tensor* tg_variable(tg_device* device, const char* name, int64_t min, int64_t max,
                       int64_t value) {
  return make<tg_tensor>("variable", [&] {
    const Device where = get(device)->device;
    return variable(where, not_null(name, "name"), {min, max}, value);
  });
}

tg_tensor* tg_empty(tg_device* device, tg_dtype dtype, const int64_t* shape, size_t ndim) {
  return shaped("empty", device, dtype, shape, ndim, zeros);
}

tg_tensor* tg_empty_sym(tg_device* device, tg_dtype dtype, tg_tensor* const* shape, size_t ndim) {
  return shaped("empty", device, dtype, shape, ndim, zeros);
}

tg_tensor* tg_full(tg_device* device, tg_dtype dtype, const int64_t* shape, size_t ndim,
                   double value) {
  return shaped("full", device, dtype, shape, ndim, full, value);
}

tg_tensor* tg_full_sym(tg_device* device, tg_dtype dtype, tg_tensor* const* shape, size_t ndim,
                       double value) {
  return shaped("full", device, dtype, shape, ndim, full, value);
}

tg_tensor* tg_rand(tg_device* device, tg_dtype dtype, const int64_t* shape, size_t ndim) {
  return shaped("rand", device, dtype, shape, ndim, drawn_by(ops::rand));
}

tg_tensor* tg_rand_sym(tg_device* device, tg_dtype dtype, tg_tensor* const* shape, size_t ndim) {
  return shaped("rand", device, dtype, shape, ndim, drawn_by(ops::rand));
}

tg_tensor* tg_uniform(tg_device* device, tg_dtype dtype, const int64_t* shape, size_t ndim,
                      double low, double high) {
  return shaped("uniform", device, dtype, shape, ndim, uniform, low, high);
}

tg_tensor* tg_uniform_sym(tg_device* device, tg_dtype dtype, tg_tensor* const* shape, size_t ndim,
                          double low, double high) {
  return shaped("uniform", device, dtype, shape, ndim, uniform, low, high);
}

tg_tensor* tg_randn(tg_device* device, tg_dtype dtype, const int64_t* shape, size_t ndim) {
  return shaped("randn", device, dtype, shape, ndim, drawn_by(ops::randn));
}

tg_tensor* tg_randn_sym(tg_device* device, tg_dtype dtype, tg_tensor* const* shape, size_t ndim) {
  return shaped("randn", device, dtype, shape, ndim, drawn_by(ops::randn));
}

tg_tensor* tg_randint(tg_device* device, tg_dtype dtype, const int64_t* shape, size_t ndim,
                      int64_t low, int64_t high) {
  return shaped("randint", device, dtype, shape, ndim, randint, low, high);
}

tg_tensor* tg_randint_sym(tg_device* device, tg_dtype dtype, tg_tensor* const* shape, size_t ndim,
                          int64_t low, int64_t high) {
  return shaped("randint", device, dtype, shape, ndim, randint, low, high);
}

tg_tensor* tg_normal(tg_device* device, tg_dtype dtype, const int64_t* shape, size_t ndim,
                     double mean, double deviation) {
  return shaped("normal", device, dtype, shape, ndim, normal, mean, deviation);
}

tg_tensor* tg_scaled_uniform(tg_device* device, tg_dtype dtype, const int64_t* shape, size_t ndim) {
  return shaped("scaled_uniform", device, dtype, shape, ndim, scaled_uniform);
}

tg_tensor* tg_glorot_uniform(tg_device* device, tg_dtype dtype, const int64_t* shape, size_t ndim) {
  return shaped("glorot_uniform", device, dtype, shape, ndim, glorot_uniform);
}

tg_tensor* tg_kaiming_uniform(tg_device* device, tg_dtype dtype, const int64_t* shape, size_t ndim,
                              double slope) {
  return shaped("kaiming_uniform", device, dtype, shape, ndim, kaiming_uniform, slope);
}

tg_tensor* tg_kaiming_normal(tg_device* device, tg_dtype dtype, const int64_t* shape, size_t ndim,
                             double slope) {
  return shaped("kaiming_normal", device, dtype, shape, ndim, kaiming_normal, slope);
}

tg_tensor* tg_randperm(tg_device* device, tg_dtype dtype, int64_t n) {
  return make<tg_tensor>("randperm", [&] {
    const Device where = get(device)->device;
    return randperm(where, dtype_of(dtype), n);
  });
}

tg_tensor* tg_multinomial(tg_tensor* weights, int64_t samples, bool replacement) {
  return make<tg_tensor>("multinomial",
                         [&] { return multinomial(get(weights), samples, replacement); });
}

tg_tensor* tg_input(tg_device* device, tg_dtype dtype, const int64_t* shape, size_t ndim) {
  return shaped("input", device, dtype, shape, ndim, input);
}

tg_tensor* tg_input_sym(tg_device* device, tg_dtype dtype, tg_tensor* const* shape, size_t ndim) {
  return shaped("input", device, dtype, shape, ndim, input);
}

tg_tensor* tg_eye(tg_device* device, tg_dtype dtype, int64_t rows, int64_t columns) {
  const int64_t shape[] = {rows, columns};
  return shaped("eye", device, dtype, shape, 2, eye);
}

tg_tensor* tg_eye_sym(tg_device* device, tg_dtype dtype, tg_tensor* rows, tg_tensor* columns) {
  tg_tensor* const shape[] = {rows, columns};
  return shaped("eye", device, dtype, shape, 2, eye);
}

tg_tensor* tg_arange(tg_device* device, tg_dtype dtype, int64_t start, int64_t stop, int64_t step) {
  return arange(device, dtype, start, stop, step);
}

tg_tensor* tg_arange_sym(tg_device* device, tg_dtype dtype, tg_tensor* start, tg_tensor* stop,
                         int64_t step) {
  return arange(device, dtype, start, stop, step);
}

tg_tensor* tg_arange_float(tg_device* device, tg_dtype dtype, double start, double stop,
                           double step) {
  return ramp("arange_float", device, dtype,
              [&](DType) { return ops::arange_ramp(start, stop, step); });
}

tg_tensor* tg_linspace(tg_device* device, tg_dtype dtype, double start, double stop,
                       int64_t steps) {
  return ramp("linspace", device, dtype,
              [&](DType type) { return ops::linspace_ramp(start, stop, steps, type); });
}
