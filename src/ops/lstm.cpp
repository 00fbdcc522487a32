#include "ops/lstm.h"

#include "base/error.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::ops {

namespace {

// In PyTorch's order.
enum Gate : uint8_t { Input, Forget, Candidate, Output };

Node gate(const Node& gates, Gate which) {
  const Sym hidden = gates.shape().back() / lstm_gate_count;
  return prim::slice(gates, gates.rank() - 1, hidden * which, hidden);
}

void check_operand(const Node& operand, const Shape& shape, const char* role) {
  if (!operand || operand.shape() == shape) return;
  fail(Code::Shape, role, " must have the shape ", shape, ", not ", operand.shape());
}

Node project(const Node& x, const Node& weight) {
  return matmul(widened(x), transpose(widened(weight), 0, 1));
}

}  // namespace

Node lstm_gates(const Node& x, const Node& h, const Node& weight_ih, const Node& weight_hh,
                const Node& bias_ih, const Node& bias_hh) {
  if (x.rank() == 0) fail(Code::Shape, "the input has no axis of features");
  if (weight_hh.rank() != 2) {
    fail(Code::Shape, "weight_hh must be (4 * hidden, hidden), not ", weight_hh.shape());
  }
  const Sym& hidden = weight_hh.dim(1);
  const Sym rows = hidden * lstm_gate_count;
  Shape state = x.shape();
  state.back() = hidden;
  check_operand(weight_hh, {rows, hidden}, "weight_hh");
  check_operand(weight_ih, {rows, x.shape().back()}, "for this input, weight_ih");
  check_operand(bias_ih, {rows}, "bias_ih");
  check_operand(bias_hh, {rows}, "bias_hh");
  check_operand(h, state, "h");

  Node gates = project(x, weight_ih);
  if (h) gates = gates + project(h, weight_hh);
  for (const Node& bias : {bias_ih, bias_hh}) {
    if (bias) gates = gates + widened(bias);
  }
  return gates;
}

Node lstm_memory(const Node& gates, const Node& c) {
  Node written = sigmoid(gate(gates, Input)) * tanh(gate(gates, Candidate));
  check_operand(c, written.shape(), "c");
  return c ? sigmoid(gate(gates, Forget)) * widened(c) + written : written;
}

Node lstm_output(const Node& gates, const Node& memory) {
  return sigmoid(gate(gates, Output)) * tanh(memory);
}

}  // namespace tg::ops
