// Operations that are computed by a decomposition, but have a gradient of their own. To add one,
// define a Composite at namespace scope beside the operation, and call it on the decomposition.
#pragma once

#include <string_view>

#include "ir/node.h"

namespace tg::ops {

class Composite {
 public:
  // The gradient of one float input. `y` is the Op::Composite node, whose args are the attributes
  // and whose source 1 + i is input i.
  using Gradient = Node (*)(const Node& y, const Node& dy, size_t input);

  // Whether the gradient can take a node, which may come from a file. Its attributes are known to
  // be axes, in order.
  using Fits = bool (*)(const Node& y);
  // For inputs that all have the result's shape and dtype.
  static bool is_pointwise(const Node& y);

  // Registers it. Graphs hold the name, so the name and the meaning of the inputs never change.
  Composite(std::string_view name, Gradient gradient, Fits fits = is_pointwise) noexcept;
  Composite(const Composite&) = delete;
  Composite& operator=(const Composite&) = delete;

  // The decomposition may depend on no float tensor but through `inputs`. One that is not of floats
  // has no gradient, and is returned as it is.
  Node operator()(const Node& decomposition, Nodes inputs, Ints attributes = {}) const;

  // Null for an unknown name, whose node is differentiated through its decomposition.
  static Gradient find_gradient(std::string_view name);
  // Whether a verified Op::Composite node is one that its name could have made.
  static bool fits(const Node& y);

 private:
  static const Composite* find(std::string_view name);

  std::string_view name_;
  Gradient gradient_;
  Fits fits_;
  const Composite* next_;
};

}  // namespace tg::ops
