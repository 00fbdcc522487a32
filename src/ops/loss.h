// Loss functions, in the manner of ops.h. A weight may be null.
#pragma once

#include "ops/ops.h"

namespace tg::ops {

// In the order of the option's choices.
enum class Reduction : uint8_t { Mean, Sum, None };

struct Scoring {
  Reduction reduction = Reduction::Mean;
  std::optional<int64_t> ignore_index = {};
  Node smoothing = {};  // a weak scalar, or null for none
};

Node cross_entropy(const Node& logits, const Node& target, const Node& weight, const Scoring& how);
Node sparse_categorical_crossentropy(const Node& logits, const Node& labels, const Scoring& how);
Node nll_loss(const Node& x, const Node& labels, const Node& weight, const Scoring& how);
Node binary_crossentropy(const Node& x, const Node& target, const Node& weight,
                         Reduction reduction);
Node binary_crossentropy_logits(const Node& logits, const Node& target, const Node& weight,
                                const Node& pos_weight, Reduction reduction);

}  // namespace tg::ops
