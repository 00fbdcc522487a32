// Attention, and the rotation of queries and keys by their positions.
#include <cmath>

#include "format/onnx/operators/operands.h"
#include "ops/attention.h"
#include "ops/embedding.h"
#include "ops/matrices.h"
#include "ops/ops.h"

namespace tg::onnx {

namespace {

using namespace ops;

enum Input : uint8_t { Query, Key, Value, Mask, PastKey, PastValue, KeyCounts };
constexpr int head_axis = 1;
constexpr int sequence_axis = 2;

// As (batch, heads, sequence, size), from that or from (batch, sequence, heads * size).
Node by_heads(const Call& call, const Node& x, Name heads) {
  require_rank(x, 3, 4, "an input");
  if (x.rank() == 4) return x;
  return transpose(unflatten(x, 2, {count(call, heads), -1}), head_axis, sequence_axis);
}

// The reverse, for a result that is laid out like `input`.
Node laid_out(const Node& y, const Node& input) {
  return input.rank() == 4 ? y : flatten(transpose(y, head_axis, sequence_axis), 2, 3);
}

Node after(const Node& past, const Node& x) {
  return past ? cat(Nodes{past, x}, sequence_axis) : x;
}

// A mask that also hides what is not `seen`. The first may be null.
Node narrowed(const Node& mask, const Node& seen) {
  if (!mask) return seen;
  return is_float(mask.dtype()) ? where(seen, mask, number(-INFINITY)) : bitwise_and(mask, seen);
}

// Whether each key is one of the first `counts`, of which there is one for each sample.
Node among_first(const Node& counts, const Node& key) {
  require_shape(counts, {key.dim(0)}, "the keys' counts");
  return lt(counting(height(key), 3, 4), line_along(counts, 0, 4));
}

// Hides from each query the keys that come after it. The first `past` keys come before them all.
void make_causal(Attention& a, const Sym& past, bool as_mask) {
  a.causal = !a.mask && past == 0 && !as_mask;
  if (a.causal) return;
  a.mask = narrowed(a.mask, le(counting(height(a.key), 1, 2),
                               counting(height(a.query), 0, 2) + size_value(past)));
}

// The keys that a short mask does not reach are hidden.
Node given_mask(const Call& call, const Node& key) {
  Node mask = call.optional_input(Mask);
  if (!mask) return mask;
  if (is_integer(mask.dtype())) mask = cast(mask, floating(key.dtype()));
  if (mask.rank() == 0 || mask.shape().back() == 1) return mask;
  const Sym missing = height(key) - mask.shape().back();
  if (!always_le(0, missing)) return mask;
  return pad(mask, {0, missing}, number(is_float(mask.dtype()) ? -INFINITY : 0));
}

// The result, and the scores after each step: scaling, masking, capping and softmax.
Nodes step_by_step(const Attention& a, double cap) {
  const auto for_each_query = [&](const Node& x) {
    const Sym sharing = a.query.dim(head_axis) / x.dim(head_axis);
    return repeat_interleave(widened(x), fixed_size(sharing, "a group of heads"), head_axis);
  };
  const Node scale = a.scale ? a.scale : rsqrt(size_value(width(a.query)));
  const Node scaled = matmul(widened(a.query), transposed(for_each_query(a.key))) * scale;
  Node masked = scaled;
  if (a.mask) {
    masked = is_float(a.mask.dtype()) ? scaled + a.mask : where(a.mask, scaled, number(-INFINITY));
  }
  // What is hidden stays hidden, though tanh would bring it back.
  const Node capped =
      cap == 0 ? masked : where(isneginf(masked), masked, tanh(masked / number(cap)) * number(cap));
  const Node weights = safe_softmax(capped);
  return {matmul(weights, for_each_query(a.value)), scaled, masked, capped, weights};
}

Results attend_heads(const Call& call) {
  if (call.has_input(PastKey) != call.has_input(PastValue)) {
    fail(Code::Format, "past_key and past_value must come together");
  }
  const Node& query = call.input(Query);
  const Node fresh = by_heads(call, call.input(Key), "kv_num_heads");
  Attention a;
  a.query = by_heads(call, query, "q_num_heads");
  a.key = after(call.optional_input(PastKey), fresh);
  a.value =
      after(call.optional_input(PastValue), by_heads(call, call.input(Value), "kv_num_heads"));
  a.grouped = a.query.dim(head_axis) != a.key.dim(head_axis);
  if (call.has("scale")) a.scale = number(call.number("scale"));
  a.mask = given_mask(call, a.key);
  if (call.has_input(KeyCounts))
    a.mask = narrowed(a.mask, among_first(call.input(KeyCounts), a.key));
  const double cap = call.number("softcap", 0);
  const bool stepwise = cap != 0 || call.wants_output(3);
  if (call.flag("is_causal")) make_causal(a, height(a.key) - height(fresh), stepwise);

  const Node y = attention(a);  // which refuses operands that do not fit
  if (!stepwise) return Nodes{laid_out(cast(y, query.dtype()), query), a.key, a.value};
  const int64_t shown = call.integer("qk_matmul_output_mode", 0);
  if (shown < 0 || shown > 3)
    fail(Code::Format, "qk_matmul_output_mode must be from 0 to 3, not ", shown);
  const Nodes steps = step_by_step(a, cap);
  return Nodes{laid_out(cast(steps[0], query.dtype()), query), a.key, a.value,
               cast(steps[1 + shown], query.dtype())};
}

// ONNX Runtime's self-attention, with the projection of its input.
Results project_and_attend(const Call& call) {
  enum Operand : uint8_t { X, Weight, Bias, Padding, Past, AddedScores };
  if (call.has_input(Past) || call.wants_output(1) || call.flag("do_rotary")) {
    fail(Code::Unsupported, "past, present and do_rotary are not supported");
  }
  const Node& x = call.input(X);
  require_rank(x, 3, 3, "the input");
  require_rank(call.input(Weight), 2, 2, "the weight");
  const Node all = linear(x, call.input(Weight), call.optional_input(Bias));
  const Ints equal(3, fixed_size(width(all), "the weight's size") / 3);
  const Shape bounds = split_bounds(width(all), call.integers("qkv_hidden_sizes", equal));
  if (bounds.size() != 4) fail(Code::Format, "qkv_hidden_sizes must have 3 numbers");
  const auto part = [&](size_t i) {
    return by_heads(call, narrow(all, 2, bounds[i], bounds[i + 1]), "num_heads");
  };
  Attention a = {part(Query), part(Key), part(Value), call.optional_input(AddedScores), {}};
  if (call.number("scale", 0) != 0) a.scale = number(call.number("scale"));
  if (const Node padding = call.optional_input(Padding)) {
    require_rank(padding, 1, 3, "mask_index");
    Node seen = padding.rank() == 1 ? among_first(padding, a.key)
                                    : unsqueeze(gt(padding, integer(0)), head_axis);
    if (seen.rank() == 3) seen = unsqueeze(seen, head_axis);
    const Node penalty = where(seen, number(0), coefficient(call, "mask_filter_value", -10000));
    a.mask = a.mask ? a.mask + penalty : penalty;
  }
  if (call.flag("unidirectional")) make_causal(a, 0, false);
  return laid_out(attention(a), x);
}

Results rotate(const Call& call) {
  const Node& input = call.input(0);
  const Node x = widened(by_heads(call, input, "num_heads"));
  const int64_t asked =
      in_range(call.integer("rotary_embedding_dim", 0), 0, "rotary_embedding_dim");
  const Sym turned = asked == 0 ? width(x) : asked;
  const Sym half = turned / 2;
  if (half * 2 != turned || !always_le(turned, width(x))) {
    fail(Code::Shape, "cannot rotate pairs among ", turned, " of ", width(x), " elements");
  }
  const auto factors = [&](const Node& cache) {
    const int rank = call.has_input(3) ? 2 : 3;
    require_rank(cache, rank, rank, "a cache");
    const Node rows = call.has_input(3) ? take(cache, 0, call.input(3)) : cache;
    const Shape shape = {x.dim(0), height(x), half};
    require_broadcast(rows.shape(), "the caches' rows", shape, "the pairs");
    return unsqueeze(prim::expand(rows, shape), head_axis);
  };
  const Node cosines = factors(call.input(1));
  const Node sines = factors(call.input(2));
  const bool interleaved = call.flag("interleaved");
  const Node first = prim::slice(x, 3, 0, half, interleaved ? 2 : 1);
  const Node second = prim::slice(x, 3, interleaved ? 1 : half, half, interleaved ? 2 : 1);
  const Nodes pair = {cosines * first - sines * second, sines * first + cosines * second};
  Node y = interleaved ? flatten(stack(pair, -1), 3, 4) : cat(pair, 3);
  if (turned != width(x)) y = cat(Nodes{y, columns_of(x, turned, width(x) - turned)}, 3);
  return laid_out(cast(y, input.dtype()), input);
}

constexpr Operator operators[] = {
    {"Attention", 23, attend_heads, known(), newest_opset, untrained(Mask)},
    {"RotaryEmbedding", 23, rotate, known(), newest_opset, untrained(1, 2)},
    {"com.microsoft.Attention", 1, project_and_attend},
};
const OperatorTable table(operators);

}  // namespace

}  // namespace tg::onnx
