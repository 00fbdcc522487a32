// The normalisations of networks, in the manner of ops.h. `eps` and `momentum` are scalars. Each
// result has the float dtype of x, whatever that of the weight.
#pragma once

#include "ops/ops.h"

namespace tg::ops {

Node layernorm(const Node& x, const Axes& axes, const Node& weight, const Node& bias,
               const Node& eps);
Node rmsnorm(const Node& x, const Node& weight, const Node& eps);
Node groupnorm(const Node& x, int64_t groups, const Node& weight, const Node& bias,
               const Node& eps);
Node batchnorm(const Node& x, const Node& weight, const Node& bias, const Node& mean,
               const Node& invstd, const Ints& axes);

// Batch norm of x (batch, channels, ...), by the batch's statistics if `mean` and `variance` are
// null.
Node batchnorm_by(const Node& x, const Node& weight, const Node& bias, const Node& mean,
                  const Node& variance, const Node& eps);
// The running mean and variance, moved towards the batch's. They have no gradient.
Nodes moved_statistics(const Node& x, const Node& mean, const Node& variance, const Node& momentum);

// A vector with a value for each channel of x (batch, channels, ...), shaped to broadcast with x.
// Null stays null. `role` is what a message calls it.
Node per_channel(const Node& values, const Node& x, const char* role);

}  // namespace tg::ops
