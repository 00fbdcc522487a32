// Every gradient rule against float64 finite differences, to the first and the second order, and
// the conventions at points where there is no derivative.
#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <vector>

#include "base/error.h"
#include "ir/interpreter.h"
#include "ir/traverse.h"
#include "ir/variable.h"
#include "ir/verify.h"
#include "ops/convolution.h"
#include "ops/loss.h"
#include "ops/primitives.h"

// Last, since some of its macros have common names.
#include "ops/pooling.h"
#include "support/cmocka_cpp.h"

namespace tg::ops {
namespace {

using Values = std::vector<double>;

// Central differences are off by about step^2 from truncation, and 1e-16 / step from rounding.
constexpr double step = 1e-5;
constexpr double tolerance = 1e-7;

// The one variable that shapes use, and its value when a graph runs.
Sym dynamic() { return Sym(free_variable(0, DType::Int64, {3, 9}, "n")); }
constexpr int64_t scalars[] = {4};

size_t count_of(const Shape& shape) { return evaluate(numel(shape), scalars); }

Node input(int64_t index, const Shape& shape) { return param(index, DType::Float64, shape, 0); }

Values run(const Node& y, const std::vector<Values>& data) {
  const Node outputs[] = {y};
  verify(outputs);
  ensure(y.dtype() == DType::Float64, "the tests read float64");
  std::vector<const void*> params;
  for (const Values& values : data) params.push_back(values.data());
  Values result(count_of(y.shape()));
  void* const results[] = {result.data()};
  interpret(outputs, params, scalars, results);
  return result;
}

Node integers(const Ints& values, const Shape& shape) {
  Nodes parts;
  for (const int64_t value : values) parts.push_back(full({1}, integer(value), DType::Int64));
  return reshape(cat(parts, 0), shape);
}

// Uneven weights, so that a gradient sent to the wrong element shows.
Node weights(const Shape& shape) {
  return rand({integer(1), integer(0)}, shape, DType::Float64) + number(0.5);
}

Node total(const Node& x) { return sum(x, std::nullopt, false); }

// Returns the gradients of sum(y * weights).
Nodes check_gradients(const char* name, const Node& y, const Nodes& inputs,
                      std::vector<Values> data) {
  const Node loss = total(y * weights(y.shape()));
  const Nodes gradients = gradient(y, weights(y.shape()), inputs);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!gradients[i]) fail_msg("%s: input %zu has no gradient", name, i);
    assert_true(gradients[i].shape() == inputs[i].shape());
    const Values actual = run(gradients[i], data);
    for (size_t k = 0; k < actual.size(); ++k) {
      const double centre = data[i][k];
      data[i][k] = centre + step;
      const double above = run(loss, data)[0];
      data[i][k] = centre - step;
      const double below = run(loss, data)[0];
      data[i][k] = centre;
      const double expected = (above - below) / (2 * step);
      const double scale = 1 + std::abs(expected) + std::abs(above);
      if (!(std::abs(actual[k] - expected) <= tolerance * scale)) {
        fail_msg("%s: input %zu, element %zu: %.12g, not %.12g", name, i, k, actual[k], expected);
      }
    }
  }
  return gradients;
}

void check(const char* name, const std::vector<Shape>& shapes,
           const std::function<Node(const Nodes&)>& function) {
  std::mt19937_64 generator(1);
  Nodes inputs;
  std::vector<Values> data;
  for (const Shape& shape : shapes) {
    inputs.push_back(input(std::ssize(inputs), shape));
    for (double& value : data.emplace_back(count_of(shape))) {
      value = std::ldexp(static_cast<double>(generator() >> 11), -52) - 1;
    }
  }
  const Node y = function(inputs);
  check_gradients(name, y, inputs, data);
  // Squaring makes the gradient of a linear function depend on the inputs too.
  Node mixed = cast(number(0), DType::Float64);
  for (const Node& first : gradient(y * y, weights(y.shape()), inputs)) {
    mixed = mixed + total(first * weights(first.shape()));
  }
  check_gradients(concat(name, ", second order").c_str(), mixed, inputs, data);
}

// In the expression, x holds the inputs, whose shapes follow.
#define CHECK(expression, ...) \
  check(#expression, {__VA_ARGS__}, [&](const Nodes& x) { return expression; })

// The gradient of the sum of `function`'s result at `point` is exactly `expected`.
void check_exactly(const std::function<Node(const Node&)>& function, const Values& point,
                   const Values& expected) {
  const Nodes x = {input(0, {std::ssize(point)})};
  const Values actual = run(gradient(function(x[0]), number(1), x)[0], {point});
  if (actual != expected) fail_msg("(%s), not (%s)", join(actual).c_str(), join(expected).c_str());
}

Node positive(const Node& x) { return x + number(2); }

size_t count_ops(const Node& root, Op op) {
  return std::ranges::count(topological_order(Nodes{root}), op, &Node::op);
}

void elementwise_rules(void**) {
  CHECK(neg(x[0]) - x[1], {3}, {3});
  CHECK(x[0] * x[1] + x[0], {2, 3}, {3});
  CHECK(x[0] / positive(x[1]), {2, 1}, {3});
  CHECK(x[0] * x[1], Shape{}, {dynamic()});
  CHECK(exp(x[0]), {3});
  CHECK(log(positive(x[0])), {3});
  CHECK(sqrt(positive(x[0])), {3});
  CHECK(relu(x[0]), {8});
  CHECK(maximum(x[0], x[1]), {2, 4}, {4});
  CHECK(minimum(x[0], x[1]), {2, 4}, {4});
  CHECK(where(lt(x[0], x[1]), x[0], exp(x[1])), {8}, {8});
  CHECK(floor_div(x[0] * number(9), x[1]) * x[0] * x[1], {4}, {4});
  CHECK(prim::unary(Op::Floor, x[0] * number(9)) * x[0], {4});
  CHECK(prim::mul_add(x[0], x[1], x[2]), {3}, {3}, {3});
  CHECK(prim::binary(Op::Checked, x[0], lt(x[0], number(2))), {3});
  CHECK(convert(Op::Bitcast, x[0], DType::Float64), {3});
  CHECK(contiguous(x[0]), {3});
  CHECK(copy_to(x[0], 1), {3});
}

void movement_rules(void**) {
  CHECK(reshape(x[0], {3, -1}), {dynamic(), 3});
  CHECK(permute(x[0], {1, 2, 0}), {2, 3, 4});
  CHECK(expand(x[0], {2, 3, dynamic()}), {3, 1});
  CHECK(expand(x[0], {0, 2}), {1, 2});
  for (const int64_t stride : {1, 2, 3, 50}) {
    CHECK(slice(x[0], 0, 1, INT64_MAX, stride), {7, 2});
    CHECK(slice(x[0], 1, -2, INT64_MIN, -stride), {2, 7});
    CHECK(slice(x[0], 0, 1, INT64_MAX, stride), {dynamic() + 2});
    CHECK(slice(x[0], 0, dynamic(), 0, -stride), {7});
  }
  CHECK(slice(x[0], 0, 3, 1, 1), {4});
  CHECK(slice(x[0], 0, dynamic() + 1, 5, 2), {6});
  CHECK(pad(x[0], {1, 2, -1, 1}, number(3)), {3, 2});
  CHECK(pad(x[0], {dynamic(), -1}, x[1]), {3}, Shape{});
  CHECK(cat(Nodes{x[0], x[1], x[0], x[2]}, 1), {2, dynamic()}, {2, 1}, {2, 0});
}

void indexing_rules(void**) {
  const Node index = integers({2, 2, 0, 1}, {2, 2});
  CHECK(gather(x[0], 1, index), {3, 3});
  CHECK(prim::scatter_add(x[0], 0, index, x[1]), {3, 2}, {2, 2});
  CHECK(strided(x[0], {2, 3}, 5, {1, -2}), {2, 4});
  CHECK(strided(x[0], {2, 3}, 1, {0, 2}), {6});
  CHECK(strided(x[0], {3, dynamic()}, 1, {2, 1}), {16});
  CHECK(strided(x[0], {0, 3}, 0, {0, 1}), {0});
  CHECK(update(x[0], x[1], 6, {-4, 1}), {2, 4}, {2, 2});
  CHECK(update(x[0], x[1], dynamic(), {1}), {12}, {2});
}

void reduction_rules(void**) {
  CHECK(sum(x[0], Ints{0, 2}, false), {2, 3, 2});
  CHECK(mean(x[0], Ints{0}, true), {dynamic(), 2});
  CHECK(max(x[0], Ints{1}, false), {2, 4});
  CHECK(min(x[0], std::nullopt, false), {dynamic(), 2});
  CHECK(max(x[0], std::nullopt, false), {dynamic() - 3});
  CHECK(softmax(x[0], 0), {3, 2});
  CHECK(log_softmax(x[0], -1), {2, dynamic()});
}

void matmul_rules(void**) {
  CHECK(matmul(x[0], x[1]), {3}, {3});
  CHECK(matmul(x[0], x[1]), {2, 3}, {3});
  CHECK(matmul(x[0], x[1]), {3}, {2, 3, 2});
  CHECK(matmul(x[0], x[1]), {2, 1, 2, 2, 3}, {3, 2, 3, 1});
  CHECK(matmul(x[0], x[1]), {2, 0}, {0, 2});
  CHECK(matmul(x[0], x[0]), {3, 3});
  CHECK(linear(x[0], x[1], x[2]), {dynamic(), 3}, {3, 2}, {2});
}

void window_rules(void**) {
  CHECK(conv2d(x[0], x[1], x[2], nullptr), {2, 2, 3, 3}, {2, 2, 2, 2}, {2});
  CHECK(conv2d(x[0], x[1], {}, "stride=2,1 dilation=1,2 padding=1"), {1, 1, 5, 4}, {2, 1, 2, 3});
  CHECK(conv2d(x[0], x[1], {}, "groups=2 stride=2 padding=2,-1"), {1, 4, dynamic()}, {4, 2, 2});
  CHECK(conv2d(x[0], x[1], {}, nullptr), {1, 1, 2, 3, 2}, {1, 1, 2, 2, 1});
  CHECK(max_pool2d(x[0], {2, 2}, nullptr), {2, 5, dynamic()});
  CHECK(max_pool2d(x[0], {3, 2}, "stride=1 padding=1 dilation=1,2"), {4, 4});
}

void loss_rules(void**) {
  const Node labels = integers({2, -100, 0, 1}, {2, 2});
  for (const Scoring& how : {Scoring{Reduction::Mean, -100}, Scoring{Reduction::None, -100},
                             Scoring{Reduction::Sum, -100, number(0.2)}}) {
    CHECK(cross_entropy(x[0], labels, {}, how), {2, 3, 2});
    CHECK(cross_entropy(x[0], labels, x[1], how), {2, 3, 2}, {3});
    CHECK(cross_entropy(x[0], integer(1), {}, how), {dynamic()});
    CHECK(cross_entropy(x[0], x[1], {}, how), {2, 3}, {2, 3});
  }
}

void ties_follow_pytorch(void**) {
  check_exactly([](const Node& x) { return max(x, {}, false); }, {3, 1, 3}, {0.5, 0, 0.5});
  check_exactly([](const Node& x) { return min(x, {}, false); }, {1, NAN, 0}, {0, 1, 0});
  check_exactly([](const Node& x) { return maximum(x, number(1)); }, {0, 1, 2, NAN},
                {0, 0.5, 1, 1});
  check_exactly(relu, {-1, 0, 2, NAN}, {0, 0, 1, 1});
  const auto pool = [](const Node& x) { return max_pool2d(x, {3}, nullptr); };
  check_exactly(pool, {1, 5, 5, NAN, NAN, 9}, {0, 1, 0, 0, 1, 0});
}

void padding_never_takes_a_gradient(void**) {
  const auto pool = [](const Node& x) { return max_pool2d(x, {2}, "padding=1"); };
  check_exactly(pool, {-INFINITY, -INFINITY}, {1, 1});
}

void infinities_stay_out_of_gradients(void**) {
  check_exactly([](const Node& x) { return relu(x) * number(INFINITY); }, {-1}, {0});
  check_exactly([](const Node& x) { return floor_div(x, number(0)); }, {1}, {0});
  check_exactly([](const Node& x) { return cross_entropy(x, integer(1), {}, {}); },
                {-INFINITY, 0, 0}, {0, -0.5, 0.5});
  check_exactly(
      [](const Node& x) { return cross_entropy(x, integer(-100), {}, {.ignore_index = -100}); },
      {1, 2}, {0, 0});
}

void a_bad_label_is_an_error_in_the_gradient(void**) {
  const Nodes x = {input(0, {2, 2})};
  const Node loss = cross_entropy(x[0], integers({0, 2}, {2}), {}, {Reduction::Sum});
  Code code = Code::Internal;
  try {
    run(gradient(loss, number(1), x)[0], {{1, 2, 3, 4}});
  } catch (const Error& error) {
    code = error.code();
  }
  assert_true(code == Code::Argument);
}

void gradients_return_to_their_dtype_and_device(void**) {
  check_exactly([](const Node& x) { return cast(x, DType::Float32) * number(3); }, {1}, {3});
  const Nodes x = {input(0, {2})};
  assert_int_equal(gradient(exp(copy_to(x[0], 1)), number(1), x)[0].device(), 0);

  const Nodes scalar = {input(1, {})};
  const Node scaled = x[0] * convert(Op::Weak, scalar[0], DType::Float32);
  assert_true(run(gradient(scaled, number(1), scalar)[0], {{2, 3}, {7}}) == Values{5});
}

void no_gradient_flows_through_detach_or_integers(void**) {
  const Nodes x = {input(0, {2}), input(1, {2})};
  const Node rounded = cast(cast(x[0], DType::Int32), DType::Float64);
  for (const Node& y : {detach(x[0]), rounded, where(lt(x[0], x[1]), x[1], number(0))}) {
    const Nodes gradients = gradient(y * x[1], number(1), x);
    assert_false(static_cast<bool>(gradients[0]));
    assert_true(static_cast<bool>(gradients[1]));
  }
}

void an_unknown_composite_uses_its_decomposition(void**) {
  CHECK(Node({Op::Composite, DType::Float64, {3}, {exp(x[0]), x[0]}, {}, "unknown"}), {3});
}

void gradients_keep_the_forms_that_compile_well(void**) {
  const Nodes x = {input(0, {2, 3, 8, 8}), input(1, {4, 3, 3, 3})};
  const Node y = conv2d(x[0], x[1], {}, "stride=2");
  const Nodes gradients = gradient(y, input(2, y.shape()), x);
  assert_true(gradients[0].op() == Op::Fold && gradients[0].source(0).op() == Op::Contract);
  assert_true(gradients[1].op() == Op::Contract && gradients[1].source(0).op() == Op::Window);

  const Node view = strided(x[0], {dynamic(), 2}, 0, {1, dynamic()});
  assert_int_equal(count_ops(gradient(view, number(1), x)[0], Op::Scatter), 0);

  const Node activation = relu(x[0]);
  const Node stored = substitute(gradient(activation, number(1), x)[0],
                                 {{activation, input(2, activation.shape())}});
  assert_int_equal(std::ranges::count(topological_order(Nodes{stored}), x[0]), 0);
}

void a_deep_graph_needs_no_deep_stack(void**) {
  constexpr int depth = 100'001;
  const auto chain = [](Node x) {
    for (int i = 0; i < depth; ++i) x = neg(x);
    return x;
  };
  check_exactly(chain, {1}, {-1});
}

int run_all() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(elementwise_rules),
      cmocka_unit_test(movement_rules),
      cmocka_unit_test(indexing_rules),
      cmocka_unit_test(reduction_rules),
      cmocka_unit_test(matmul_rules),
      cmocka_unit_test(window_rules),
      cmocka_unit_test(loss_rules),
      cmocka_unit_test(ties_follow_pytorch),
      cmocka_unit_test(padding_never_takes_a_gradient),
      cmocka_unit_test(infinities_stay_out_of_gradients),
      cmocka_unit_test(a_bad_label_is_an_error_in_the_gradient),
      cmocka_unit_test(gradients_return_to_their_dtype_and_device),
      cmocka_unit_test(no_gradient_flows_through_detach_or_integers),
      cmocka_unit_test(an_unknown_composite_uses_its_decomposition),
      cmocka_unit_test(gradients_keep_the_forms_that_compile_well),
      cmocka_unit_test(a_deep_graph_needs_no_deep_stack),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace
}  // namespace tg::ops

int main() { return tg::ops::run_all(); }
