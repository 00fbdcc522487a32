// Integers that stand for real numbers, by a scale and a zero point.
#include "format/onnx/operators/operands.h"
#include "format/onnx/operators/sliding.h"
#include "ops/matrices.h"
#include "ops/ops.h"
#include "ops/pooling.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::onnx {

namespace {

using namespace ops;

// A scale or a zero point that is one number, or one for each place of an axis of x, shaped to
// broadcast with x. Null stays null.
Node per_place(const Node& values, const Node& x, int64_t axis) {
  if (!values || numel(values.shape()) == 1) return as_scalar(values, "a parameter");
  const int resolved = resolve_axis(axis, x.rank());
  require_shape(values, {x.dim(resolved)}, "a scale or a zero point");
  return line_along(values, resolved, x.rank());
}

// The same for an operand of the call, which may also have one number for each block of the axis.
Node parameter(const Call& call, size_t index) {
  const Node& x = call.input(0);
  const Node values = call.optional_input(index);
  const int64_t block = in_range(call.integer("block_size", 0), 0, "block_size");
  if (!values || block == 0 || numel(values.shape()) == 1) {
    return per_place(values, x, call.integer("axis", 1));
  }
  const int axis = call.axis("axis", 1, x.rank());
  Shape blocks = x.shape();
  blocks[axis] = ceil_div(x.dim(axis), Sym(block));
  require_shape(values, blocks, "a scale or a zero point");
  return prim::slice(repeat_interleave(values, block, axis), axis, 0, x.dim(axis));
}

// `zero` may be null.
Node from_zero(const Node& x, const Node& zero, DType dtype) {
  require_integer(x.dtype(), "a quantised operand");
  return zero ? cast(x, dtype) - cast(zero, dtype) : cast(x, dtype);
}

// From a number of steps. The cast saturates.
Node quantized(const Node& steps, const Node& zero, DType dtype) {
  require_integer(dtype, "a quantised result");
  const Node whole = round(widened(steps));
  return cast(zero ? whole + zero : whole, dtype);
}

// An attribute that names a dtype, where 0 stands for the default.
DType chosen_dtype(const Call& call, Name name, DType fallback) {
  return call.integer(name, 0) == 0 ? fallback : call.dtype(name);
}

Results quantize(const Call& call) {
  const DType precision = floating(chosen_dtype(call, "precision", call.input(1).dtype()));
  const Node zero = parameter(call, 2);
  return quantized(cast(call.input(0), precision) / cast(parameter(call, 1), precision), zero,
                   zero ? zero.dtype() : chosen_dtype(call, "output_dtype", DType::UInt8));
}

Results dequantize(const Call& call) {
  const DType dtype = chosen_dtype(call, "output_dtype", call.input(1).dtype());
  require_float(dtype, "the result");
  const DType wide = working_dtype(dtype);
  return cast(from_zero(call.input(0), parameter(call, 2), wide) * cast(parameter(call, 1), wide),
              dtype);
}

Results quantize_by_range(const Call& call) {
  const Node& x = call.input(0);
  require_float(x.dtype(), "the input");
  const auto bound = [&](Op extreme) {
    return prim::reshape(prim::reduce(extreme, x, axis_range(0, x.rank())), {});
  };
  const Node low = minimum(bound(Op::Min), number(0));
  const Node range = maximum(bound(Op::Max), number(0)) - low;
  const Node scale = where(eq(range, number(0)), number(1), range / number(UINT8_MAX));
  const Node zero = quantized(neg(low) / scale, {}, DType::UInt8);
  return Nodes{quantized(x / scale, zero, DType::UInt8), scale, zero};
}

// A parameter of a factor: one number, one for each of its rows or columns, or those for each of
// its matrices.
Node per_line(const Call& call, size_t index, const Node& factor, int64_t axis) {
  const Node values = call.optional_input(index);
  if (!values || values.rank() < 2 || numel(values.shape()) == 1) {
    return per_place(values, factor, axis);
  }
  Shape lines = factor.shape();
  lines[resolve_axis(axis == -1 ? -2 : -1, factor.rank())] = 1;
  require_broadcast(values.shape(), "a scale or a zero point", lines, "the lines");
  return values;
}

// The operands of the two operators that give a quantised result.
enum Operand : uint8_t { A, AScale, AZero, B, BScale, BZero, Scale, Zero, Bias };

// These two take the positions of the second factor and of both zero points.
Node integer_product(const Call& call, size_t right, size_t left_zero, size_t right_zero) {
  const Node& a = call.input(0);
  const Node& b = call.input(right);
  return matmul(from_zero(a, per_line(call, left_zero, a, -2), DType::Int32),
                from_zero(b, per_line(call, right_zero, b, -1), DType::Int32));
}

Node integer_convolution(const Call& call, size_t right, size_t left_zero, size_t right_zero) {
  const Node& weight = call.input(right);
  const Node zero = as_scalar(call.optional_input(left_zero), "the input's zero point");
  return convolution(
      call, from_zero(call.input(0), zero, DType::Int32),
      from_zero(weight, per_place(call.optional_input(right_zero), weight, 0), DType::Int32),
      call.optional_input(Bias));
}

Results matmul_integer(const Call& call) { return integer_product(call, 1, 2, 3); }
Results conv_integer(const Call& call) { return integer_convolution(call, 1, 2, 3); }

Node requantized(const Call& call, const Node& sums, const Node& a_scale, const Node& b_scale) {
  const Node zero = as_scalar(call.input(Zero), "the result's zero point");
  const Node scale = as_scalar(call.input(Scale), "the result's scale");
  const Node factor = widened(a_scale) * widened(b_scale) / widened(scale);
  require_broadcast(factor.shape(), "the scales", sums.shape(), "the product");
  return quantized(widened(sums) * factor, zero, zero.dtype());
}

Results quantized_matmul(const Call& call) {
  if (!call.has_input(AScale) || !call.has_input(BScale)) fail(Code::Format, "a scale is missing");
  if (call.opset() >= 21 && call.input(Zero).dtype() == DType::Int8) {
    fail(Code::Unsupported, "a result of int8 is not supported from opset 21, where ONNX's tests ",
         "wrap it and its specification saturates it");
  }
  return requantized(call, integer_product(call, B, AZero, BZero),
                     per_line(call, AScale, call.input(A), -2),
                     per_line(call, BScale, call.input(B), -1));
}

Results quantized_conv(const Call& call) {
  const Node sums = integer_convolution(call, B, AZero, BZero);
  return requantized(call, sums, as_scalar(call.input(AScale), "the input's scale"),
                     per_place(call.input(BScale), sums, 1));
}

// ONNX Runtime's quantiser has operators of its own. In most, each tensor is followed by its scale
// and its zero point, and so is the place of the result.
constexpr size_t triple = 3;
// Their only floats are scales.
constexpr uint32_t all_untrained = UINT32_MAX;

Node real_operand(const Call& call, size_t index) {
  const Node zero = as_scalar(call.optional_input(index + 2), "a zero point");
  return from_zero(call.input(index), zero, DType::Float32) *
         as_scalar(call.input(index + 1), "a scale");
}

// In the dtype of operand `like`, by the scale at `index` and the zero point after it.
Node quantized_result(const Call& call, const Node& y, size_t index, size_t like) {
  return quantized(y / as_scalar(call.input(index), "the result's scale"),
                   as_scalar(call.optional_input(index + 1), "the result's zero point"),
                   call.input(like).dtype());
}

template <Node (*Build)(const Node&, const Node&)>
Results quantized_binary(const Call& call) {
  const Node y = Build(real_operand(call, 0), real_operand(call, triple));
  return quantized_result(call, y, 2 * triple, 0);
}

template <Node (*Build)(const Call&, const Node&)>
Results quantized_unary(const Call& call) {
  if (call.flag("channels_last")) fail(Code::Unsupported, "channels_last is not supported");
  return quantized_result(call, Build(call, real_operand(call, 0)), triple, 0);
}

Node logistic(const Call&, const Node& x) { return sigmoid(x); }

Node leaky(const Call& call, const Node& x) {
  return leaky_relu(x, coefficient(call, "alpha", 0.01));
}

Node window_mean(const Call& call, const Node& x) {
  const Window window = sliding_over(call, x, pool_taps(call, x), {}).window;
  return avg_pool(x, window, call.flag("count_include_pad"));
}

Node image_mean(const Call&, const Node& x) {
  require_rank(x, leading_axes, max_rank, "the input");
  return mean(x, axis_range(leading_axes, x.rank()), true);
}

Node row_softmax(const Call& call, const Node& x) {
  const int axis = call.axis("axis", -1, x.rank());
  const Node rows = call.integer("opset") >= 13 ? x : flatten(x, axis, -1);
  return prim::reshape(softmax(rows, axis), x.shape());
}

Results quantized_where(const Call& call) {
  const Node y = where(call.input(0), real_operand(call, 1), real_operand(call, 1 + triple));
  return quantized_result(call, y, 1 + 2 * triple, 1);
}

Results quantized_concat(const Call& call) {
  constexpr size_t first = 2;
  Nodes parts = {real_operand(call, first)};
  for (size_t i = first + triple; i < call.input_count(); i += triple) {
    parts.push_back(real_operand(call, i));
  }
  return quantized_result(call, cat(parts, call.axis("axis", {}, parts[0].rank())), 0, first);
}

Results quantized_gemm(const Call& call) {
  constexpr size_t bias = 2 * triple;
  const auto factor = [&](size_t index, Name transposition) {
    const Node& x = call.input(index);
    require_rank(x, 2, 2, "a factor");
    const Node turned = call.flag(transposition) ? transposed(x) : x;
    return from_zero(turned, per_place(call.optional_input(index + 2), turned, index == A ? 0 : 1),
                     DType::Int32);
  };
  const Node sums = linear(factor(A, "transA"), factor(B, "transB"), call.optional_input(bias));
  const Node y =
      widened(sums) * (as_scalar(call.input(AScale), "the scale of A") *
                       per_place(call.input(BScale), sums, 1) * coefficient(call, "alpha", 1));
  return call.has_input(bias + 1) ? quantized_result(call, y, bias + 1, bias + 2) : y;
}

constexpr Operator operators[] = {
    {"ConvInteger", 10, conv_integer},
    {"DequantizeLinear", 10, dequantize, known(), newest_opset, untrained(1)},
    {"DynamicQuantizeLinear", 11, quantize_by_range},
    {"MatMulInteger", 10, matmul_integer},
    {"QLinearConv", 10, quantized_conv, known(), newest_opset, untrained(AScale, BScale, Scale)},
    {"QLinearMatMul", 10, quantized_matmul, known(), newest_opset,
     untrained(AScale, BScale, Scale)},
    {"QuantizeLinear", 10, quantize, known(), newest_opset, untrained(1)},
    {"com.microsoft.DequantizeLinear", 1, dequantize, known(), newest_opset, untrained(1)},
    {"com.microsoft.QGemm", 1, quantized_gemm, known(), newest_opset, all_untrained},
    {"com.microsoft.QLinearAdd", 1, quantized_binary<add>, known(), newest_opset, all_untrained},
    {"com.microsoft.QLinearAveragePool", 1, quantized_unary<window_mean>, known(), newest_opset,
     all_untrained},
    {"com.microsoft.QLinearConcat", 1, quantized_concat, known(), newest_opset, all_untrained},
    {"com.microsoft.QLinearGlobalAveragePool", 1, quantized_unary<image_mean>, known(),
     newest_opset, all_untrained},
    {"com.microsoft.QLinearLeakyRelu", 1, quantized_unary<leaky>, known(), newest_opset,
     all_untrained},
    {"com.microsoft.QLinearMul", 1, quantized_binary<mul>, known(), newest_opset, all_untrained},
    {"com.microsoft.QLinearSigmoid", 1, quantized_unary<logistic>, known(), newest_opset,
     all_untrained},
    {"com.microsoft.QLinearSoftmax", 1, quantized_unary<row_softmax>, known(), newest_opset,
     all_untrained},
    {"com.microsoft.QLinearWhere", 1, quantized_where, known(), newest_opset, all_untrained},
    {"com.microsoft.QuantizeLinear", 1, quantize, known(), newest_opset, untrained(1)},
};
const OperatorTable table(operators);

}  // namespace

}  // namespace tg::onnx
