// Constants, sizes and conversions.
#include <algorithm>
#include <cmath>

#include "format/onnx/operator.h"
#include "ops/ops.h"
#include "ops/primitives.h"

namespace tg::onnx {
namespace {

namespace prim = ops::prim;

Results constant_value(const Call& call) {
  if (call.has("value_float")) {
    return constant(Scalar::from_double(DType::Float32, call.number("value_float")));
  }
  if (call.has("value_int")) return Sym(call.integer("value_int")).node();
  if (call.has("value_floats")) {
    const std::vector<double> values = call.numbers("value_floats");
    return call.table(DType::Float32, {std::ssize(values)}, values);
  }
  if (call.has("value_ints")) {
    const Ints values = call.integers("value_ints");
    return call.table(DType::Int64, {std::ssize(values)}, values);
  }
  for (const Name name : {"sparse_value", "value_string", "value_strings"}) {
    if (call.has(name)) fail(Code::Unsupported, "the attribute ", name, " is not supported");
  }
  return call.tensor("value");
}

Results constant_of_shape(const Call& call) {
  const Node value = call.has("value") ? call.tensor("value") : prim::zeros({}, DType::Float32);
  if (numel(value.shape()) != 1) fail(Code::Shape, "the value must have one element");
  // A tensor of one element has been folded.
  return ops::full(call.known_sizes(0), constant(value_of(value)), value.dtype());
}

Results shape(const Call& call) {
  const Shape& sizes = call.input(0).shape();
  const int64_t rank = std::ssize(sizes);
  const auto bound = [&](Name name, int64_t fallback) {
    const int64_t axis = call.integer(name, fallback);
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = bound("start", 0);
  return call.sizes({sizes.begin() + start, sizes.begin() + std::max(start, bound("end", rank))});
}

Results size(const Call& call) { return numel(call.input(0).shape()).node(); }

Results range(const Call& call) {
  const DType dtype = call.input(0).dtype();
  if (!is_float(dtype)) {
    return ops::arange(call.known_size(0), call.known_size(1), call.known_int(2), dtype);
  }
  // Whole numbers may follow a dimension.
  const std::optional<Sym> first = call.known_whole_number(0);
  const std::optional<Sym> limit = call.known_whole_number(1);
  if (const std::optional<Sym> whole = call.known_whole_number(2); first && limit && whole) {
    if (whole->is_constant()) return ops::arange(*first, *limit, whole->constant(), dtype);
  }
  const double start = call.known_float(0);
  const double step = call.known_float(2);
  const double count = std::ceil((call.known_float(1) - start) / step);
  if (!(count <= ops::max_elements)) fail(Code::Argument, "the range has no end");
  const Node steps = ops::arange(0, static_cast<int64_t>(std::max(count, 0.0)), 1, DType::Float64);
  return ops::cast(ops::add(ops::mul(steps, ops::number(step)), ops::number(start)), dtype);
}

Results eye_like(const Call& call) {
  const Node& x = call.input(0);
  if (x.rank() != 2) fail(Code::Shape, "the input must be a matrix, not ", x.shape());
  const Node offsets = ops::sub(prim::iota(x.shape(), 1), prim::iota(x.shape(), 0));
  return ops::cast(ops::eq(offsets, ops::integer(call.integer("k", 0))),
                   call.dtype("dtype", x.dtype()));
}

Results cast(const Call& call) { return ops::cast(call.input(0), call.dtype("to")); }

Results cast_like(const Call& call) { return ops::cast(call.input(0), call.input(1).dtype()); }

Results bit_cast(const Call& call) {
  const Node& x = call.input(0);
  const DType dtype = call.dtype("to");
  if (size_of(dtype) != size_of(x.dtype())) {
    fail(Code::DType, x.dtype(), " and ", dtype, " differ in size");
  }
  // A bool is a byte that is 0 or 1.
  const Node bits = x.dtype() == DType::Bool ? ops::cast(x, DType::UInt8) : x;
  return dtype == DType::Bool ? ops::cast(bits, dtype) : ops::bitcast(bits, dtype);
}

constexpr Operator operators[] = {
    {"BitCast", 26, bit_cast},
    {"Cast", 6, cast},
    {"CastLike", 15, cast_like},
    {"Constant", 1, constant_value},
    {"ConstantOfShape", 9, constant_of_shape, known(0)},
    {"EyeLike", 9, eye_like},
    {"Range", 11, range, known(0, 1, 2)},
    {"Shape", 1, shape},
    {"Size", 1, size},
};
const OperatorTable table(operators);

}  // namespace
}  // namespace tg::onnx
