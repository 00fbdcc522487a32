#include "ops/gradient.h"

#include <unordered_set>

#include "ir/traverse.h"
#include "ops/gradient_rules.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::ops {

namespace {

// The nodes through which a gradient flows from an output to some input.
class Paths {
 public:
  Paths(const Node& output, std::span<const Node> inputs) : inputs_(inputs.begin(), inputs.end()) {
    struct Visit {
      Node node;
      size_t next_source;
    };
    std::vector<Visit> stack = {{output, 0}};
    while (!stack.empty()) {
      const Node node = stack.back().node;
      const size_t source = stack.back().next_source++;
      if (source == node.sources().size()) {
        finish(node);
        stack.pop_back();
      } else if (is_differentiable(node, source) && !on_path_.contains(node.source(source))) {
        stack.push_back({node.source(source), 0});
      }
    }
  }

  // Sources first.
  const Nodes& order() const { return order_; }

  bool flows(const Node& y, size_t source) const {
    return is_differentiable(y, source) && on_path_.at(y.source(source));
  }

 private:
  void finish(const Node& node) {
    bool on_path = inputs_.contains(node);
    for (size_t source = 0; source < node.sources().size() && !on_path; ++source) {
      on_path = flows(node, source);
    }
    on_path_.emplace(node, on_path);
    if (on_path) order_.push_back(node);
  }

  std::unordered_set<Node> inputs_;
  NodeMap<bool> on_path_;
  Nodes order_;
};

}  // namespace

Nodes gradient(const Node& output, const Node& cotangent, std::span<const Node> inputs) {
  if (!is_float(output.dtype())) return Nodes(inputs.size());
  const Paths paths(output, inputs);
  NodeMap<Node> gradients = {{output, conform(cotangent, output.dtype(), output.shape())}};
  for (size_t left = paths.order().size(); left > 0; --left) {
    const Node& y = paths.order()[left - 1];
    const Node dy = gradients.at(y);
    const Nodes pieces = y.op() == Op::Cat ? cat_gradients(y, dy) : Nodes();
    for (size_t source = 0; source < y.sources().size(); ++source) {
      if (!paths.flows(y, source)) continue;
      const Node part = pieces.empty() ? source_gradient(y, dy, source) : pieces[source];
      Node& total = gradients[y.source(source)];
      total = total ? prim::binary(Op::Add, total, part) : part;
    }
  }
  Nodes results;
  for (const Node& input : inputs) results.push_back(gradients[input]);
  return results;
}

}  // namespace tg::ops
