// What is chosen for a large card, and for devices unlike those that the other tests run on.
#include "base/error.h"
#include "codegen/gpu/source.h"
#include "ir/variable.h"
#include "ops/convolution.h"
#include "ops/ops.h"
#include "schedule/schedule.h"

// Last, for its macros.
#include "support/cmocka_cpp.h"

namespace tg::test {
namespace {

constexpr Gpu h100 = {Dialect::Cuda, 90, 132, 1024, 48 << 10, true};
constexpr Gpu without_float64 = {.has_float64 = false};

struct Plan {
  Kernel kernel;
  LoopTree tree;
  std::string source;

  bool has(const char* text) const { return source.find(text) != std::string::npos; }
};

Plan plan_of(const Kernel& kernel, const Gpu& gpu, const Tuning& tuning = {}) {
  CodegenOptions options;
  options.target.gpu = gpu;
  options.tuning = tuning;
  const LoopTree tree = generate(kernel, options);
  return {kernel, tree, render(tree, gpu).text};
}

std::vector<Plan> plans_of(const Node& result, const Gpu& gpu = h100) {
  Function function;
  function.outputs = {{result}};
  std::vector<Plan> plans;
  for (const Step& step : make_schedule(function, {}, {}, {{0, gpu}}).steps) {
    plans.push_back(plan_of(step.kernel, gpu));
  }
  return plans;
}

Node input(int index, Shape shape, DType dtype = DType::Float32) {
  return param(index, dtype, std::move(shape), 0);
}

Node product(DType dtype, int64_t rows, int64_t depth, int64_t columns) {
  return ops::matmul(input(0, {rows, depth}, dtype), input(1, {depth, columns}, dtype));
}

void softmax_and_a_padded_convolution_are_one_kernel_each(void**) {
  const std::vector<Plan> softmax = plans_of(ops::softmax(input(0, {4096, 1024}), 1));
  assert_int_equal(softmax.size(), 1);
  assert_true(softmax[0].has("__shfl_xor_sync"));
  const std::vector<Plan> convolution = plans_of(ops::relu(ops::conv2d(
      input(0, {32, 64, 56, 56}), input(1, {64, 64, 3, 3}), input(2, {64}), "padding=1")));
  assert_int_equal(convolution.size(), 1);
  assert_true(convolution[0].kernel.tile.has_value());
}

void long_sums_with_few_results_fill_the_card(void**) {
  for (const Node& result :
       {ops::sum(input(0, {1 << 24}), Ints{0}, false),
        ops::sum(input(0, {1 << 16, 64}), Ints{0}, false), product(DType::Float32, 32, 1 << 16, 25),
        product(DType::Float32, 1, 4096, 4096)}) {
    const std::vector<Plan> plans = plans_of(result);
    assert_int_equal(plans.size(), 2);
    assert_true(plans[0].tree.tasks.max() >= h100.units);
  }
}

void halves_use_the_tensor_cores_that_a_card_has(void**) {
  Gpu turing = h100;
  turing.architecture = 75;
  for (const DType dtype : {DType::Float16, DType::BFloat16}) {
    const std::vector<Plan> plans = plans_of(product(dtype, 2048, 2048, 2048));
    assert_int_equal(plans.size(), 1);
    assert_true(plans[0].has("mma.sync"));
    assert_false(plans_of(product(dtype, 2048, 2048, 2048), turing)[0].has("mma.sync"));
  }
  assert_false(plans_of(product(DType::Float32, 2048, 2048, 2048))[0].has("mma.sync"));
}

void indices_are_wide_only_where_they_must_be(void**) {
  assert_false(plans_of(product(DType::Float32, 1000, 1000, 1000))[0].has("long long v"));
  assert_true(plans_of(ops::relu(input(0, {int64_t{1} << 32})))[0].has("long long v"));
}

void every_tuning_keeps_to_the_limits(void**) {
  for (const Node& result :
       {product(DType::Float64, 999, 999, 999), product(DType::Float32, 999, 999, 999),
        ops::softmax(input(0, {99, 9999}), 1)}) {
    const Kernel kernel = plans_of(result, Gpu{})[0].kernel;
    for (const Tuning& near : neighbours_of({}, kernel)) {
      for (const Tuning& tuning : neighbours_of(near, kernel)) {
        const LoopTree tree = plan_of(kernel, Gpu{}, tuning).tree;
        assert_true(tree.threads <= Gpu{}.most_threads);
        assert_true(tree.shared_bytes <= Gpu{}.shared_bytes);
      }
    }
  }
}

void only_tensors_of_float64_need_float64(void**) {
  const Node x = input(0, {99, 999});
  const Node rate = ops::cast(free_variable(0, DType::Float64), DType::Float32);
  for (const Plan& plan :
       plans_of(ops::sum(ops::mul(ops::sin(x), rate), Ints{1}, false), without_float64)) {
    assert_false(plan.has("double"));
  }
  Code code = Code::Internal;
  try {
    plans_of(ops::cast(x, DType::Float64), without_float64);
  } catch (const Error& error) {
    code = error.code();
  }
  assert_true(code == Code::Unsupported);
}

}  // namespace
}  // namespace tg::test

int main() {
  using namespace tg::test;
  const CMUnitTest tests[] = {
      cmocka_unit_test(softmax_and_a_padded_convolution_are_one_kernel_each),
      cmocka_unit_test(long_sums_with_few_results_fill_the_card),
      cmocka_unit_test(halves_use_the_tensor_cores_that_a_card_has),
      cmocka_unit_test(indices_are_wide_only_where_they_must_be),
      cmocka_unit_test(every_tuning_keeps_to_the_limits),
      cmocka_unit_test(only_tensors_of_float64_need_float64),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
