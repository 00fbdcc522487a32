// The check that keeps beam search from choosing a kernel with other results.
#include "ops/ops.h"
#include "runtime/execution/executable.h"
#include "runtime/execution/testbed.h"

#include "support/cmocka_cpp.h"

using namespace tg;
using namespace tg::ops;

namespace {

using Build = Node (*)(const Node&, const Node&);

// Whether a kernel of `variant` would be taken for one of `reference`.
bool passes_for(DType dtype, Build reference, Build variant) {
  Context context("cache=off threads=1");
  const auto step_of = [&](Build build) {
    const Node result = build(param(0, dtype, {1000}, 0), param(1, dtype, {1000}, 0));
    return Executable(context, {{{result}}, {}, {}}).schedule().steps.at(0);
  };
  const Step steps[] = {step_of(reference), step_of(variant)};
  const std::vector<ProgramPtr> programs = programs_for(context, steps);
  Testbed testbed(context, steps[0], *programs[0], {});
  assert_true(testbed.usable());
  assert_true(testbed.seconds(*programs[0]) > 0);
  return testbed.agrees(*programs[1]);
}

Node total(const Node& a, const Node& b) { return a + b; }
Node difference(const Node& a, const Node& b) { return a - b; }
Node rounded_sum(const Node& a, const Node& b) { return a * a + a + b - a * a; }
Node root_of_sum(const Node& a, const Node& b) { return ops::sqrt(a + b); }
Node root_of_product(const Node& a, const Node& b) { return ops::sqrt(a * b); }

void other_rounding_agrees(void**) { assert_true(passes_for(DType::Float32, total, rounded_sum)); }

void other_results_do_not(void**) {
  for (const DType dtype : {DType::Float32, DType::Float16, DType::Int8}) {
    assert_true(passes_for(dtype, total, total));
    assert_false(passes_for(dtype, total, difference));
  }
  assert_true(passes_for(DType::Float64, root_of_sum, root_of_sum));
  assert_false(passes_for(DType::Float64, root_of_sum, root_of_product));
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(other_rounding_agrees),
      cmocka_unit_test(other_results_do_not),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
