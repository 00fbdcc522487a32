// The oracle has no oracle, so each primitive is held to values worked out from its definition.
#include <bit>

#include "ir/variable.h"

#include "graphs.h"

namespace tg::test {
namespace {

constexpr DType f32 = DType::Float32;
constexpr DType i64 = DType::Int64;
constexpr auto add = static_cast<int64_t>(Op::Add);

// Param 0 holds 1 to 6, and Param 1 the indices 2, 2, 0, 3.
Node numbers(Shape shape) { return param(0, f32, std::move(shape), 0); }
Node indices(Shape shape) { return param(1, i64, std::move(shape), 0); }

void expect(const Node& node, const std::vector<double>& expected, const Ints& scalars = {}) {
  std::vector<Values> inputs(2);
  for (const int value : {1, 2, 3, 4, 5, 6}) inputs[0].push_back(Scalar::from_int(f32, value));
  for (const int value : {2, 2, 0, 3}) inputs[1].push_back({i64, value});
  assert_int_equal(evaluate(numel(node.shape()), scalars), expected.size());
  std::vector<double> actual;
  for (const Scalar& value : run(node, expected.size(), inputs, scalars)) {
    actual.push_back(value.to_double());
  }
  if (actual != expected) fail_msg("%s", concat(node.op(), " gave ", join(actual)).c_str());
}

void movement_follows_its_definition(void**) {
  const Node x = numbers({2, 3});
  const Node flat = numbers({6});
  expect(make(Op::Iota, i64, {2, 2}, {}, {0}), {0, 0, 1, 1});
  expect(make(Op::Reshape, f32, {3, 2}, {x}), {1, 2, 3, 4, 5, 6});
  expect(make(Op::Permute, f32, {3, 1, 2}, {numbers({2, 3, 1})}, {1, 2, 0}), {1, 4, 2, 5, 3, 6});
  expect(make(Op::Expand, f32, {2, 2}, {numbers({2, 1})}), {1, 1, 2, 2});
  expect(make(Op::Slice, f32, {2, 2}, {x, size_node(2)}, {1, -2}), {3, 1, 6, 4});
  expect(make(Op::Pad, f32, {2, 3}, {x, size_node(-1)}, {1, std::bit_cast<int64_t>(9.0)}),
         {2, 3, 9, 5, 6, 9});
  expect(make(Op::Strided, f32, {2, 2}, {flat, size_node(1), size_node(3), size_node(-1)}),
         {2, 1, 5, 4});
  expect(make(Op::Window, f32, {2, 2}, {flat}, {0, 2, 3}), {1, 4, 3, 6});
  expect(make(Op::Fold, f32, {5}, {x}, {0, 1, 1}), {1, 6, 8, 6, 0});
  expect(make(Op::Cat, f32, {2, 4}, {numbers({2, 1}), x}, {1}), {1, 1, 2, 3, 2, 4, 5, 6});
  expect(make(Op::Update, f32, {2, 3}, {x, numbers({2}), size_node(5), size_node(-2)}),
         {1, 2, 3, 2, 5, 1});
}

void sums_follow_their_definition(void**) {
  const Node x = numbers({2, 3});
  expect(make(Op::Reduce, f32, {2, 1}, {x}, {add, 1}), {6, 15});
  expect(make(Op::Reduce, f32, {1, 3}, {x}, {static_cast<int64_t>(Op::Max), 0}), {4, 5, 6});
  expect(make(Op::Reduce, f32, {2, 1}, {numbers({2, 0})}, {add, 1}), {0, 0});
  expect(make(Op::Contract, f32, {2, 2}, {x, numbers({3, 2})}, {0, 2, 2, 1}), {22, 28, 49, 64});
  expect(make(Op::Contract, f32, {2}, {x, x}, {0, 1, 0, 1}), {14, 77});
  expect(make(Op::Gather, f32, {1, 3}, {x, indices({1, 3})}, {1}), {3, 3, 1});
  expect(make(Op::Scatter, f32, {2, 3}, {x, indices({1, 3}), numbers({1, 3})},
              {1, static_cast<int64_t>(Op::Add)}),
         {4, 2, 6, 4, 5, 6});
}

void float_sums_round_once(void**) {
  const Node big = constant(Scalar::from_double(f32, 0x1p24), {1});
  const Node ones = constant(Scalar::from_double(f32, 1), {4});
  const Node terms = make(Op::Cat, f32, {5}, {big, ones}, {0});
  expect(make(Op::Reduce, f32, {1}, {terms}, {add, 0}), {0x1p24 + 4});
}

void variables_give_sizes_and_values(void**) {
  const Sym n(free_variable(1, i64, {0, 3}));
  const Node tail = make(Op::Slice, f32, {n}, {numbers({6}), (6 - n * 2).node()}, {0, 2});
  expect(tail, {3, 5}, {0, 2});
  expect(tail, {}, {0, 0});
  expect(free_variable(0, DType::Float64), {0.25}, {std::bit_cast<int64_t>(0.25)});
  expect((Sym(bound_variable("m", {0, 9}, 4)) * 3 + 1).node(), {13});
}

void an_index_out_of_range_is_an_error(void**) {
  const auto refuses = [](const Node& node) {
    assert_refuses(Code::Argument, "an index is out of range", [&] { expect(node, {0, 0, 0, 0}); });
  };
  const Node index = indices({4});
  refuses(make(Op::Gather, f32, {4}, {numbers({3}), index}, {0}));
  refuses(make(Op::Scatter, f32, {4}, {numbers({4}), elementwise(Op::Neg, {index}), numbers({4})},
               {0, static_cast<int64_t>(Op::Add)}));
  refuses(elementwise(Op::Checked, {index, convert(Op::Cast, index, DType::Bool)}));
}

void results_may_overwrite_parameters(void**) {
  float a = 1;
  float b = 2;
  const Node outputs[] = {param(1, f32, {}, 0), param(0, f32, {}, 0)};
  const void* const params[] = {&a, &b};
  void* const results[] = {&a, &b};
  interpret(outputs, params, {}, results);
  assert_true(a == 2 && b == 1);
}

}  // namespace
}  // namespace tg::test

int main() {
  using namespace tg::test;
  const CMUnitTest tests[] = {
      cmocka_unit_test(movement_follows_its_definition),
      cmocka_unit_test(sums_follow_their_definition),
      cmocka_unit_test(float_sums_round_once),
      cmocka_unit_test(variables_give_sizes_and_values),
      cmocka_unit_test(an_index_out_of_range_is_an_error),
      cmocka_unit_test(results_may_overwrite_parameters),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
