// The three transforms of Winograd's minimal filtering along one axis, for a filter of 3 taps. They
// evaluate polynomials at 0, at pairs of opposite points and at infinity, and interpolate.
#pragma once

#include <vector>

#include "ir/node.h"

namespace tg {

class ToomCook {
 public:
  static constexpr int taps = 3;

  // For 2 or 4 outputs at a time.
  explicit ToomCook(int outputs);
  int outputs() const { return 2 * static_cast<int>(points_.size()); }
  int inputs() const { return outputs() + taps - 1; }

  // The outputs are of_products of the elementwise product of the other two, each of inputs()
  // values.
  Nodes of_inputs(const Nodes& values) const;
  Nodes of_taps(const Nodes& values) const;
  Nodes of_products(const Nodes& values) const;

 private:
  // In x^2, the lowest power first: the polynomial that is 0 at every pair but this one.
  std::vector<double> vanishing(double except) const;

  std::vector<double> points_;  // the positive one of each pair
};

}  // namespace tg
