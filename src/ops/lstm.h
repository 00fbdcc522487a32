// One step of an LSTM, in the manner of ops.h.
#pragma once

#include "ops/ops.h"

namespace tg::ops {

constexpr int64_t lstm_gate_count = 4;
// The three steps of an LSTM cell: the gates before their activations, and from them the next c and
// h. All are widened.
Node lstm_gates(const Node& x, const Node& h, const Node& weight_ih, const Node& weight_hh,
                const Node& bias_ih, const Node& bias_hh);
Node lstm_memory(const Node& gates, const Node& c);
Node lstm_output(const Node& gates, const Node& memory);

}  // namespace tg::ops
