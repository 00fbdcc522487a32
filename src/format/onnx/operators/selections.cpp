// Operators whose result has a size that depends on values. Those must be known at load.
#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "format/onnx/operators/operands.h"
#include "ops/embedding.h"
#include "ops/ops.h"
#include "ops/primitives.h"

namespace tg::onnx {

namespace {

using namespace ops;

Node vector_of(const Call& call, const Ints& elements) {
  return call.table(DType::Int64, {std::ssize(elements)}, elements);
}

// The row-major positions at which a known operand is not zero.
Node true_places(const Call& call, size_t operand) {
  // Before opset 11, exporters wrote a range as the places of ones.
  if (const Node& x = call.input(operand); x.op() == Op::Const) {
    return counting(value_of(x).to_double() != 0 ? numel(x.shape()) : 0, 0, 1);
  }
  Ints places;
  for (int64_t place = 0; const double element : call.known_floats(operand)) {
    if (element != 0) places.push_back(place);
    ++place;
  }
  return vector_of(call, places);
}

Results compress(const Call& call) {
  const Node& x = call.input(0);
  require_rank(call.input(1), 1, 1, "the condition");
  if (!call.has("axis")) return take(flatten(x, 0, -1), 0, true_places(call, 1));
  return take(x, call.axis("axis", {}, x.rank()), true_places(call, 1));
}

Results non_zero(const Call& call) {
  const Shape& shape = call.input(0).shape();
  const Node places = true_places(call, 0);
  if (shape.empty()) return prim::zeros({0, places.dim(0)}, DType::Int64);
  const Shape strides = row_major_strides(shape);
  Nodes rows;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    rows.push_back(mod(floor_div(places, size_value(strides[axis])), size_value(shape[axis])));
  }
  return stack(rows, 0);
}

// Integers in the order of the first operand's elements. NaN comes last, and the zeros are equal.
Ints ordered_keys(const Call& call) {
  const DType dtype = call.input(0).dtype();
  Ints keys;
  if (!is_float(dtype)) {
    keys = call.known_ints(0);
    for (int64_t& key : keys) key ^= dtype == DType::UInt64 ? INT64_MIN : 0;
    return keys;
  }
  for (const double element : call.known_floats(0)) {
    const auto magnitude = std::bit_cast<int64_t>(std::abs(element));
    keys.push_back(std::isnan(element) ? INT64_MAX : element < 0 ? -magnitude : magnitude);
  }
  return keys;
}

Results distinct(const Call& call) {
  const Ints keys = ordered_keys(call);
  const Node x = call.has("axis") ? call.input(0) : flatten(call.input(0), 0, -1);
  const int axis = call.axis("axis", 0, x.rank());
  const int64_t length = fixed_size(x.dim(axis), "the axis");
  const int64_t stride = fixed_size(row_major_strides(x.shape())[axis], "the shape");
  call.spend(length);
  std::vector<Ints> slices(length);
  for (int64_t i = 0; i < std::ssize(keys); ++i) slices[i / stride % length].push_back(keys[i]);

  // Where each distinct slice stands.
  std::map<Ints, Ints> places;
  for (int64_t i = 0; i < length; ++i) places[slices[i]].push_back(i);
  Ints firsts;
  for (const auto& [slice, own] : places) firsts.push_back(own[0]);
  if (!call.flag("sorted", true)) std::ranges::sort(firsts);
  Ints inverse(length);
  Ints counts;
  for (const int64_t first : firsts) {
    const Ints& own = places[slices[first]];
    for (const int64_t place : own) inverse[place] = std::ssize(counts);
    counts.push_back(std::ssize(own));
  }
  const Node index = vector_of(call, firsts);
  return Nodes{take(x, axis, index), index, vector_of(call, inverse), vector_of(call, counts)};
}

// The area that two boxes share, over that which they cover. Each is two corners, or a center and
// two sizes. In float32, so that a threshold meets the number that its author saw.
float overlap(const double* a, const double* b, bool centered) {
  float shared = 1;
  float areas[] = {1, 1};
  for (const int axis : {0, 1}) {
    float low = -INFINITY;
    float high = INFINITY;
    for (int which = 0; const double* box : {a, b}) {
      const auto first = static_cast<float>(box[axis]);
      const auto second = static_cast<float>(box[axis + 2]);
      const float from = centered ? first - second / 2 : std::min(first, second);
      const float to = centered ? first + second / 2 : std::max(first, second);
      areas[which++] *= to - from;
      low = std::max(low, from);
      high = std::min(high, to);
    }
    shared *= std::max(high - low, 0.0F);
  }
  return shared > 0 ? shared / (areas[0] + areas[1] - shared) : 0;
}

Results suppress_overlaps(const Call& call) {
  const Shape& shape = call.input(1).shape();
  require_rank(call.input(1), 3, 3, "the scores");
  require_shape(call.input(0), {shape[0], shape[2], 4}, "the boxes");
  const std::vector<double> boxes = call.known_floats(0);
  const std::vector<double> scores = call.known_floats(1);
  const int64_t most = call.has_input(2) ? call.known_int(2) : 0;
  const double most_overlap = call.has_input(3) ? call.known_float(3) : 0;
  const double least_score = call.has_input(4) ? call.known_float(4) : -INFINITY;
  const bool centered = call.flag("center_point_box");
  const int64_t classes = fixed_size(shape[1], "the classes");
  const int64_t count = fixed_size(shape[2], "the boxes");

  Ints selected;
  for (int64_t row = 0; row * count < std::ssize(scores); ++row) {
    std::multimap<double, int64_t, std::greater<>> candidates;
    for (int64_t i = 0; i < count; ++i) {
      if (scores[row * count + i] > least_score) candidates.emplace(scores[row * count + i], i);
    }
    const double* own = &boxes[row / classes * count * 4];
    Ints kept;
    for (const auto& candidate : candidates) {
      if (std::ssize(kept) >= most) break;
      call.spend(std::ssize(kept));
      const int64_t box = candidate.second;
      const auto covers = [&](int64_t better) {
        return overlap(own + 4 * box, own + 4 * better, centered) > most_overlap;
      };
      if (std::ranges::any_of(kept, covers)) continue;
      kept.push_back(box);
      selected.insert(selected.end(), {row / classes, row % classes, box});
    }
  }
  return prim::reshape(vector_of(call, selected), {std::ssize(selected) / 3, 3});
}

constexpr Operator operators[] = {
    {"Compress", 9, compress, known(1)},
    {"NonMaxSuppression", 10, suppress_overlaps, known(0, 1, 2, 3, 4)},
    {"NonZero", 9, non_zero, known(0)},
    {"Unique", 11, distinct, known(0)},
};
const OperatorTable table(operators);

}  // namespace

}  // namespace tg::onnx
