// Linear algebra beyond the matrix product, in the manner of ops.h. A matrix is the last two axes.
#pragma once

#include <string_view>

#include "ops/ops.h"

namespace tg::ops {

// einsum.cpp
Node einsum(std::string_view formula, std::span<const Node> operands);

// newton_schulz.cpp
// The coefficients and `eps` are weak scalars.
Node newton_schulz(const Node& x, int64_t steps, std::span<const Node> coefficients,
                   const Node& eps);
// The same without the division by the norm.
Node newton_schulz_steps(Node x, int64_t steps, std::span<const Node> coefficients);
// Refuses counts that are out of range.
void check_newton_schulz(int64_t steps, size_t coefficients);

// qr.cpp and svd.cpp
// A factorization gives all its factors in one tensor, so that they are computed together and
// differentiated together. The second function of each pair takes that apart, and reads only the
// shape and dtype of x.
Node packed_qr(const Node& x, bool full);
Nodes unpack_qr(const Node& packed, const Node& x);
Node packed_svd(const Node& x);
Nodes unpack_svd(const Node& packed, const Node& x, bool full);

}  // namespace tg::ops
