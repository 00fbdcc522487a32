#include "schedule/toom_cook.h"

#include <cmath>

namespace tg {
namespace {

Node number(double value) { return constant(Scalar::from_double(DType::Float32, value)); }

// total + weight * value, where `total` may be absent.
Node add_multiple(const Node& total, double weight, const Node& value) {
  if (!total) return weight == 1 ? value : elementwise(Op::Mul, {value, number(weight)});
  if (std::abs(weight) == 1) return elementwise(weight > 0 ? Op::Add : Op::Sub, {total, value});
  return elementwise(Op::MulAdd, {value, number(weight), total});
}

// With every second value from `first` on. The last weight is 1, so starting there saves a product.
Node weighted(const std::vector<double>& weights, const Nodes& values, size_t first) {
  Node total;
  for (size_t i = weights.size(); i-- > 0;)
    total = add_multiple(total, weights[i], values[first + 2 * i]);
  return total;
}

}  // namespace

// The points for 4 outputs are exact in binary, and lose a third as much to rounding as 1 and 2 do.
ToomCook::ToomCook(int outputs)
    : points_(outputs == 2 ? std::vector{1.0} : std::vector{0.625, 1.5}) {}

std::vector<double> ToomCook::vanishing(double except) const {
  std::vector<double> coefficients = {1};
  for (const double point : points_) {
    if (point == except) continue;
    coefficients.insert(coefficients.begin(), 0);
    for (size_t i = 0; i + 1 < coefficients.size(); ++i)
      coefficients[i] -= point * point * coefficients[i + 1];
  }
  return coefficients;
}

Nodes ToomCook::of_inputs(const Nodes& values) const {
  Nodes results = {weighted(vanishing(0), values, 0)};
  for (const double point : points_) {
    const Node even = weighted(vanishing(point), values, 2);
    const Node odd = weighted(vanishing(point), values, 1);
    results.push_back(add_multiple(even, point, odd));
    results.push_back(add_multiple(even, -point, odd));
  }
  results.push_back(weighted(vanishing(0), values, 1));
  return results;
}

Nodes ToomCook::of_taps(const Nodes& values) const {
  Nodes results = {add_multiple({}, 1 / vanishing(0)[0], values[0])};
  for (const double point : points_) {
    double scale = 2 * point * point;
    for (const double other : points_) scale *= other == point ? 1 : point * point - other * other;
    const Node even =
        add_multiple(add_multiple({}, 1 / scale, values[0]), point * point / scale, values[2]);
    results.push_back(add_multiple(even, point / scale, values[1]));
    results.push_back(add_multiple(even, -point / scale, values[1]));
  }
  results.push_back(values[2]);
  return results;
}

Nodes ToomCook::of_products(const Nodes& values) const {
  Nodes results(outputs());
  results.front() = values.front();
  results.back() = values.back();
  for (size_t pair = 0; pair < points_.size(); ++pair) {
    for (int power = 0; power < outputs(); ++power) {
      const Node both =
          add_multiple(values[2 * pair + 1], power % 2 == 0 ? 1 : -1, values[2 * pair + 2]);
      results[power] = add_multiple(results[power], std::pow(points_[pair], power), both);
    }
  }
  return results;
}

}  // namespace tg
