#include "ops/threefry.h"

#include "ops/ops.h"
#include "ops/primitives.h"

namespace tg::ops {

namespace {

// The algorithm's standard parameters.
constexpr int rounds = 20;
constexpr int rounds_per_key = 4;
constexpr std::array rotations = {13, 15, 26, 6, 17, 29, 16, 24};
constexpr uint32_t key_parity = 0x1bd11bda;
constexpr int word_bits = 32;

Node rotate_left(const Node& x, int bits) {
  return prim::binary(Op::Or, prim::binary(Op::Shl, x, prim::like(x, bits)),
                      prim::binary(Op::Shr, x, prim::like(x, word_bits - bits)));
}

}  // namespace

Words threefry(const Words& key, const Words& counter) {
  const Node parity = prim::like(key[0], key_parity);
  const std::array schedule = {
      key[0], key[1], prim::binary(Op::Xor, prim::binary(Op::Xor, key[0], key[1]), parity)};
  Node a = counter[0] + schedule[0];
  Node b = counter[1] + schedule[1];
  for (size_t round = 1; round <= rounds; ++round) {
    a = a + b;
    b = prim::binary(Op::Xor, rotate_left(b, rotations[(round - 1) % rotations.size()]), a);
    if (round % rounds_per_key != 0) continue;
    const size_t injection = round / rounds_per_key;
    a = a + schedule[injection % schedule.size()];
    b = b +
        (schedule[(injection + 1) % schedule.size()] + integer(static_cast<int64_t>(injection)));
  }
  return {a, b};
}

}  // namespace tg::ops
