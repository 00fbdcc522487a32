// Products of matrices, and determinants.
#include "ops/matrices.h"
#include "format/onnx/operators/operands.h"
#include "ops/algebra.h"
#include "ops/ops.h"

namespace tg::onnx {

namespace {

using namespace ops;

// Each row takes a few kernels of its own.
constexpr int64_t largest_determinant = 32;
constexpr int64_t nodes_per_row = 64;  // about what one step of the elimination builds

Node factor(const Call& call, size_t index, Name transposition) {
  const Node& x = call.input(index);
  return call.flag(transposition) && x.rank() > 1 ? transposed(x) : x;
}

Node scaled(const Node& x, double scale) {
  if (scale == 1) return x;
  return (is_float(x.dtype()) ? x : cast(x, DType::Float64)) * number(scale);
}

Results gemm(const Call& call) {
  const Node a = factor(call, 0, "transA");
  const Node b = factor(call, 1, "transB");
  require_rank(a, 2, 2, "A");
  require_rank(b, 2, 2, "B");
  const double alpha = call.number("alpha", 1);
  const double beta = call.number("beta", 1);
  const Node c = call.has_input(2) && beta != 0 ? scaled(call.input(2), beta) : Node();
  if (alpha == 1) return cast(linear(a, b, c), a.dtype());
  const DType wide = working_dtype(a.dtype());
  const Node product = scaled(matmul(cast(a, wide), cast(b, wide)), alpha);
  if (c) require_broadcast(c.shape(), "C", product.shape(), "the product");
  return cast(c ? product + c : product, a.dtype());
}

Results fused_matmul(const Call& call) {
  if (call.flag("transBatchA") || call.flag("transBatchB")) {
    fail(Code::Unsupported, "transBatchA and transBatchB are not supported");
  }
  const Node product = matmul(factor(call, 0, "transA"), factor(call, 1, "transB"));
  return cast(scaled(product, call.number("alpha", 1)), product.dtype());
}

Results einstein_sum(const Call& call) {
  return cast(einsum(call.text("equation"), call.inputs()), call.input(0).dtype());
}

// By Gaussian elimination, with the largest of each column as its pivot.
Results determinant(const Call& call) {
  const Node& x = call.input(0);
  require_float_matrices(x);
  require_shape(x, matrices_like(x, width(x), width(x)), "the input");
  const int64_t order = fixed_size(width(x), "the matrices' size");
  if (order > largest_determinant) {
    fail(Code::Unsupported, "matrices may have ", largest_determinant, " rows, not ", order);
  }
  call.spend(order * nodes_per_row);
  Node rest = cast(x, DType::Float64);
  Node product = full(matrices_like(x, 1, 1), number(1), DType::Float64);
  Node singular = prim::zeros(product.shape(), DType::Bool);
  for (int64_t size = order; size > 0; --size) {
    const Node place = argmax(abs(columns_of(rest, 0, 1)), -2, true);
    const Node row = gather(rest, -2, prim::expand(place, matrices_like(x, 1, size)));
    const Node pivot = columns_of(row, 0, 1);
    product = product * where(eq(place, integer(0)), pivot, neg(pivot));
    singular = bitwise_or(singular, eq(pivot, number(0)));
    const Node swapped = where(eq(row_index(rest), place), rows_of(rest, 0, 1), rest);
    const Node cleared = swapped - columns_of(swapped, 0, 1) / pivot * row;
    rest = contiguous(columns_of(rows_of(cleared, 1, size - 1), 1, size - 1));
  }
  return prim::reshape(cast(where(singular, number(0), product), x.dtype()),
                       {x.shape().begin(), x.shape().end() - 2});
}

constexpr Operator operators[] = {
    {"Det", 11, determinant},
    {"Einsum", 12, einstein_sum},
    {"Gemm", 7, gemm},
    {"MatMul", 1, binary<matmul>},
    {"com.microsoft.FusedMatMul", 1, fused_matmul},
};
const OperatorTable table(operators);

}  // namespace

}  // namespace tg::onnx
