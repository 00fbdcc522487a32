// Making matrices orthogonal by matrix products alone.
#include "ops/algebra.h"
#include "ops/matrices.h"
#include "ops/ops.h"

namespace tg::ops {

namespace {

// Far past any use, since a step multiplies small singular values several times over. They bound
// the graph, which has a product for each step and coefficient.
constexpr int64_t most_steps = 256;
constexpr size_t most_coefficients = 32;

}  // namespace

void check_newton_schulz(int64_t steps, size_t coefficients) {
  if (steps < 0 || steps > most_steps) {
    fail(Code::Argument, "the number of steps must be from 0 to ", most_steps, ", not ", steps);
  }
  if (coefficients < 1 || coefficients > most_coefficients) {
    fail(Code::Argument, "needs 1 to ", most_coefficients, " coefficients, not ", coefficients);
  }
}

Node newton_schulz_steps(Node x, int64_t steps, std::span<const Node> coefficients) {
  check_newton_schulz(steps, coefficients.size());
  // (X X') X is also X (X' X), so the smaller of the two squares serves.
  const bool tall = height(x).max() > width(x).max();
  for (int64_t step = 0; step < steps; ++step) {
    const Node gram = tall ? matmul(transposed(x), x) : matmul(x, transposed(x));
    Node power;
    Node polynomial;
    for (const Node& coefficient : coefficients.subspan(1)) {
      power = power ? matmul(power, gram) : gram;
      polynomial = polynomial ? polynomial + coefficient * power : coefficient * power;
    }
    const Node scaled = coefficients[0] * x;
    x = polynomial ? scaled + (tall ? matmul(x, polynomial) : matmul(polynomial, x)) : scaled;
  }
  return x;
}

Node newton_schulz(const Node& x, int64_t steps, std::span<const Node> coefficients,
                   const Node& eps) {
  require_float_matrices(x);
  const Node start = widened(x) / (euclidean_norm(x, Ints{-2, -1}, true) + eps);
  return prim::cast(newton_schulz_steps(start, steps, coefficients), x.dtype());
}

}  // namespace tg::ops
