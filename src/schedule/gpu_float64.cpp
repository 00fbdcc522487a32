// Users' numbers reach kernels as float64, and some operations keep float64 sums on the way.
// Neither should keep a program off a device that has only float32.
#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "ir/traverse.h"
#include "ir/variable.h"
#include "schedule/expression.h"
#include "schedule/gpu_passes.h"

namespace tg {
namespace {

[[noreturn]] void refuse() { fail(Code::Unsupported, "this device has no float64"); }

Node with(Op op, const Node& a, int64_t b) {
  return elementwise(op, {a, constant({a.dtype(), b})});
}
Node single(double value) { return constant(Scalar::from_double(DType::Float32, value)); }

// The float32 nearest to the float64 that has these bits.
Node narrowed(const Node& bits) {
  constexpr int fraction_bits = 52;
  constexpr int64_t one = int64_t{1} << fraction_bits;
  constexpr int64_t infinite = 0x7ff;
  constexpr int64_t bias = 1023;
  constexpr int64_t single_fraction_bits = 23;
  constexpr int64_t single_bias = 127;
  const Node biased =
      convert(Op::Cast, with(Op::And, with(Op::Shr, bits, fraction_bits), infinite), DType::Int32);
  // In two factors, which together reach past both ends of float32.
  const Node exponent = with(Op::Max, with(Op::Min, with(Op::Sub, biased, bias), 2 * single_bias),
                             2 * (1 - single_bias));
  const Node first = with(Op::Shr, exponent, 1);
  Node value = convert(Op::Cast, with(Op::Or, with(Op::And, bits, one - 1), one), DType::Float32);
  value = elementwise(Op::Mul, {value, single(std::ldexp(1, -fraction_bits))});
  for (const Node& power : {first, elementwise(Op::Sub, {exponent, first})}) {
    const Node factor = with(Op::Shl, with(Op::Add, power, single_bias), single_fraction_bits);
    value = elementwise(Op::Mul, {value, convert(Op::Bitcast, factor, DType::Float32)});
  }
  const Node is_number = with(Op::Le, with(Op::And, bits, INT64_MAX), infinite * one);
  value = elementwise(Op::Where, {with(Op::Lt, bits, 0), elementwise(Op::Neg, {value}), value});
  return elementwise(Op::Where, {is_number, value, single(NAN)});
}

// `sources` are the node's, already without float64.
Node demoted(const Node& node, Nodes sources) {
  const bool wide = node.dtype() == DType::Float64;
  if (node.op() == Op::Bitcast && (wide || node.source(0).dtype() == DType::Float64)) refuse();
  const DType dtype = wide ? DType::Float32 : node.dtype();
  if (node.op() == Op::Cast && sources[0].dtype() == dtype) return sources[0];
  if (!wide) return with_sources(node, std::move(sources));
  if (node.op() == Op::Const) return single(value_of(node).to_double());
  if (node.op() == Op::Var) return narrowed(free_variable(variable_id(node), DType::Int64));
  return Node({node.op(), dtype, {}, std::move(sources), node.args()});
}

void demote(Pipeline& pipeline, Stage& stage) {
  NodeMap<Node> results;
  const auto all_of = [&](Nodes nodes) {
    for (Node& node : nodes) node = results.at(node);
    return nodes;
  };
  for (const Node& node : topological_order(stage.kernel.stores)) {
    results[node] = demoted(node, all_of(node.sources()));
    if (node.op() != Op::Load && node.op() != Op::Store) continue;
    BufferPlan& buffer = pipeline.buffers[buffer_of(node)];
    if (buffer.dtype != DType::Float64) continue;
    if (buffer.role != Role::Temporary || buffer.device != stage.device) refuse();
    buffer.dtype = DType::Float32;
  }
  stage.kernel.stores = all_of(stage.kernel.stores);
}

}  // namespace

void avoid_float64(Pipeline& pipeline) {
  if (std::ranges::all_of(pipeline.gpus, [](const auto& gpu) { return gpu.second.has_float64; }))
    return;
  for (Stage& stage : pipeline.stages) {
    if (const Gpu* gpu = pipeline.gpu_of(stage); gpu != nullptr && !gpu->has_float64) {
      demote(pipeline, stage);
      continue;
    }
    // A copy from such a device.
    for (const Node& load : loads_in(stage.kernel.stores)) {
      if (load.dtype() == DType::Float64 &&
          pipeline.buffers[buffer_of(load)].dtype == DType::Float32)
        refuse();
    }
  }
}

}  // namespace tg
