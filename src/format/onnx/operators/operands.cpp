#include "format/onnx/operators/operands.h"

#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::onnx {

using namespace ops;

void require_rank(const Node& x, int least, int most, const char* role) {
  if (x.rank() >= least && x.rank() <= most) return;
  const std::string limit = most == max_rank ? " or more" : concat(" to ", most);
  fail(Code::Shape, role, " must have ", least, least == most ? "" : limit,
       " axes, but its shape is ", x.shape());
}

void require_shape(const Node& x, const Shape& shape, const char* role) {
  if (!x || x.shape() == shape) return;
  fail(Code::Shape, role, " must have the shape ", shape, ", not ", x.shape());
}

int64_t fixed_size(const Sym& size, const char* role) {
  if (size.is_constant()) return size.constant();
  fail(Code::Unsupported, role, " must be fixed at load, but is ", size);
}

Shape spatial_sizes(const Node& x) {
  require_rank(x, leading_axes + 1, max_rank, "the input");
  return {x.shape().begin() + leading_axes, x.shape().end()};
}

int64_t in_range(int64_t value, int64_t least, Name role) {
  if (value >= least && value <= largest_attribute) return value;
  fail(Code::Format, role, " must be from ", least, " to ", largest_attribute, ", not ", value);
}

int64_t count(const Call& call, Name name, std::optional<int64_t> fallback) {
  return in_range(call.integer(name, fallback), 1, name);
}

Node coefficient(const Call& call, Name name, double fallback) {
  return number(call.number(name, fallback));
}

Ints listed_axes(const Ints& axes, int rank) {
  Ints resolved;
  for (const int64_t axis : axes) resolved.push_back(resolve_axis(axis, rank));
  distinct_axes(resolved, rank);  // which refuses one that is named twice
  return resolved;
}

Ints listed_axes(const Call& call, int rank) {
  return listed_axes(call.integers("axes", axis_range(0, rank)), rank);
}

Node as_scalar(const Node& x, const char* role) {
  if (!x) return x;
  if (numel(x.shape()) != 1) fail(Code::Shape, role, " must be one number, not ", x.shape());
  return prim::reshape(x, {});
}

Node from_either_end(const Node& index, const Sym& size) {
  require_integer(index.dtype(), "the indices");
  const Node wide = cast(index, DType::Int64);
  return where(lt(wide, integer(0)), wide + size_value(size), wide);
}

Node reflected(const Node& index, const Sym& size, bool repeat_ends) {
  const Sym period = repeat_ends ? size * 2 : tg::max(size * 2 - 2, 1);
  const Node phase = mod(index, size_value(period));
  return minimum(phase, size_value(repeat_ends ? period - 1 : period) - phase);
}

Node counting(const Sym& size, int axis, int rank, DType dtype) {
  check_shape({size});
  return line_along(cast(prim::iota({size}, 0), dtype), axis, rank);
}

}  // namespace tg::onnx
