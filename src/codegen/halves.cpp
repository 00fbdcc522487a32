#include "codegen/halves.h"

#include <algorithm>

#include "ir/half.h"
#include "ir/traverse.h"

namespace tg {
namespace {

constexpr int32_t sign_bit = 0x8000;
constexpr int32_t float32_infinity = 0x7f800000;
constexpr int32_t float16_infinity = 0x7c00;
// How far float16's fraction lies below float32's, and its exponent's bias.
constexpr int32_t fraction_shift = 13;
constexpr int32_t bias_difference = 112 << 23;
// The bits of 2^-14, the least normal float16, as a float32.
constexpr int32_t least_normal = 113 << 23;

Node word(int32_t value) { return constant(Scalar::from_int(DType::Int32, value)); }
Node with(Op op, const Node& a, int32_t b) { return elementwise(op, {a, word(b)}); }
Node choose(const Node& test, const Node& a, const Node& b) {
  return elementwise(Op::Where, {test, a, b});
}
Node as_float(const Node& bits) { return convert(Op::Bitcast, bits, DType::Float32); }
Node as_word(const Node& value) { return convert(Op::Bitcast, value, DType::Int32); }

// Drops the low bits, rounding to the nearest, a tie to the even one.
Node rounded_shift(const Node& bits, int32_t shift) {
  const Node odd = with(Op::And, with(Op::Shr, bits, shift), 1);
  return with(Op::Shr, elementwise(Op::Add, {with(Op::Add, bits, (1 << (shift - 1)) - 1), odd}),
              shift);
}

Node decode(DType dtype, const Node& half, bool native) {
  if (native && dtype == DType::Float16) {
    return convert(Op::Cast, convert(Op::Bitcast, half, dtype), DType::Float32);
  }
  const Node bits = convert(Op::Cast, half, DType::Int32);
  if (dtype == DType::BFloat16) return as_float(with(Op::Shl, bits, 16));
  const Node moved = with(Op::Shl, with(Op::And, bits, sign_bit - 1), fraction_shift);
  const Node finite = with(Op::Lt, moved, float16_infinity << fraction_shift);
  const Node normal =
      choose(finite, with(Op::Add, moved, bias_difference), with(Op::Or, moved, float32_infinity));
  // Given a leading 1, which is then subtracted, so that no float32 on the way is denormal.
  const Node denormal = elementwise(
      Op::Sub, {as_float(with(Op::Add, moved, least_normal)), as_float(word(least_normal))});
  const Node magnitude = choose(with(Op::Lt, moved, 1 << 23), as_word(denormal), normal);
  return as_float(
      elementwise(Op::Or, {magnitude, with(Op::Shl, with(Op::And, bits, sign_bit), 16)}));
}

Node encode_float16(const Node& magnitude) {
  const Node normal =
      with(Op::Min, rounded_shift(with(Op::Sub, magnitude, bias_difference), fraction_shift),
           float16_infinity);
  // Beside 0.5, a float32's last bit is worth a denormal float16's, so the sum does the rounding.
  const Node anchor = constant(Scalar::from_double(DType::Float32, 0.5));
  const Node denormal = elementwise(
      Op::Sub, {as_word(elementwise(Op::Add, {as_float(magnitude), anchor})), as_word(anchor)});
  return choose(with(Op::Lt, magnitude, least_normal), denormal, normal);
}

Node encode(DType dtype, const Node& value) {
  const Node bits = as_word(value);
  const Node magnitude = with(Op::And, bits, INT32_MAX);
  const bool brain = dtype == DType::BFloat16;
  const Node number = brain ? rounded_shift(magnitude, 16) : encode_float16(magnitude);
  const Node rest =
      choose(with(Op::Le, magnitude, float32_infinity), number, word(brain ? 0x7fc0 : 0x7e00));
  const Node sign = with(Op::And, with(Op::Shr, bits, 16), sign_bit);
  return convert(Op::Cast, elementwise(Op::Or, {sign, rest}), DType::UInt16);
}

Node cast_to(DType dtype, const Node& x) {
  return x.dtype() == dtype ? x : convert(Op::Cast, x, dtype);
}

// `sources` are the node's, already expanded.
Node expand(const Node& node, Nodes sources, bool native) {
  const DType dtype = node.dtype();
  const DType held = is_half(dtype) ? DType::UInt16 : dtype;
  if (node.op() == Op::Const && is_half(dtype)) {
    return constant({held, to_half(dtype, static_cast<float>(value_of(node).to_double()))});
  }
  const auto half = [](const Node& each) { return is_half(each.dtype()); };
  if (!half(node) && std::ranges::none_of(node.sources(), half)) {
    return with_sources(node, std::move(sources));
  }
  if (node.op() == Op::Bitcast) return cast_to(held, sources[0]);
  if (!is_elementwise(node.op()) || node.op() == Op::Where || node.op() == Op::Checked) {
    return Node({node.op(), held, {}, std::move(sources), node.args()});
  }
  for (size_t i = 0; i < sources.size(); ++i) {
    if (half(node.source(i))) sources[i] = decode(node.source(i).dtype(), sources[i], native);
  }
  const Node result = node.op() == Op::Cast
                          ? cast_to(half(node) ? DType::Float32 : dtype, sources[0])
                          : elementwise(node.op(), std::move(sources));
  return half(node) ? encode(dtype, result) : result;
}

}  // namespace

Nodes expand_halves(const Nodes& roots, bool native) {
  const Nodes order = topological_order(roots);
  if (std::ranges::none_of(order, is_half, &Node::dtype)) return roots;
  NodeMap<Node> expanded;
  const auto all_of = [&](const Nodes& nodes) {
    Nodes results;
    for (const Node& node : nodes) results.push_back(expanded.at(node));
    return results;
  };
  for (const Node& node : order) expanded[node] = expand(node, all_of(node.sources()), native);
  return all_of(roots);
}

}  // namespace tg
