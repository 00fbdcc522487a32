// Every operation on every dtype, compiled for every target and compared with tg::evaluate.
#include <cmath>
#include <limits>
#include <optional>

#include "tree_builder.h"

#include "support/cmocka_cpp.h"

using namespace tg;
using namespace tg::test;

namespace {

constexpr DType dtypes[] = {DType::Bool,   DType::Int8,    DType::Int16,  DType::Int32,
                            DType::Int64,  DType::UInt8,   DType::UInt16, DType::UInt32,
                            DType::UInt64, DType::Float32, DType::Float64};

std::vector<Scalar> edge_values(DType dtype) {
  if (dtype == DType::Bool) return {{dtype, 0}, {dtype, 1}};
  std::vector<Scalar> values = {Scalar::lowest(dtype), Scalar::highest(dtype)};
  if (is_integer(dtype)) {
    // The large ones round differently when they go to a float by way of a double.
    for (const int64_t value : std::initializer_list<int64_t>{
             0, 1, 2, 3, 7, 8, 31, 33, 64, 127, 128, 255, 32768, (1 << 24) + 1, INT32_MAX,
             (int64_t{1} << 60) + (int64_t{1} << 36) + 1, INT64_MAX - (int64_t{1} << 39) + 2}) {
      values.push_back(Scalar::from_int(dtype, value));
      values.push_back(Scalar::from_int(dtype, -value));
    }
    return values;
  }
  values.push_back(Scalar::from_double(dtype, std::numeric_limits<double>::quiet_NaN()));
  for (const double value :
       {0.0,           5e-324,  1e-45,           0.3,          0.5,          1.0,
        1.5,           2.5,     127.5,           128.0,        129.0,        255.5,
        256.0,         32768.0, 65536.0,         0x1p23 - 0.5, 0x1p23 + 1,   0x1p31 - 128,
        0x1p31 - 0.5,  0x1p31,  0x1p32 - 256,    0x1p32,       0x1p52 - 0.5, 0x1p52 + 1,
        0x1p63 - 1024, 0x1p63,  0x1p64 - 0x1p40, 0x1p64,       3e38,         1e308}) {
    values.push_back(Scalar::from_double(dtype, value));
    values.push_back(Scalar::from_double(dtype, -value));
  }
  return values;
}

// The columns of the inputs. A divisor is `b` wherever dividing by it can't trap.
enum Column : uint8_t { A, B, C, Divisor, Condition, ColumnCount };

struct Case {
  Op op;
  DType result;
  std::vector<Column> operands;
  std::optional<Scalar> constant = {};  // in place of the last operand
};

std::vector<Case> cases_for(DType dtype) {
  std::vector<Case> cases = {{Op::Where, dtype, {Condition, A, B}}, {Op::MulAdd, dtype, {A, B, C}}};
  const auto add = [&](std::initializer_list<Op> ops, const std::vector<Column>& operands) {
    for (const Op op : ops)
      cases.push_back({op, is_comparison(op) ? DType::Bool : dtype, operands});
  };
  add({Op::Add, Op::Mul, Op::Max, Op::Min, Op::Lt, Op::Le, Op::Eq, Op::Ne}, {A, B});
  if (dtype != DType::Bool) {
    add({Op::Neg}, {A});
    add({Op::Sub}, {A, B});
  }
  if (!is_float(dtype)) add({Op::And, Op::Or, Op::Xor}, {A, B});
  if (is_integer(dtype)) {
    add({Op::Shl, Op::Shr}, {A, B});
    add({Op::Div, Op::Mod}, {A, Divisor});
  }
  if (is_float(dtype)) {
    add({Op::Sqrt, Op::Floor}, {A});
    add({Op::Div}, {A, B});
    for (const double value : {0.0, -0.0, 1.5, std::numeric_limits<double>::quiet_NaN()}) {
      cases.push_back({Op::Max, dtype, {A, B}, Scalar::from_double(dtype, value)});
      cases.push_back({Op::Min, dtype, {A, B}, Scalar::from_double(dtype, value)});
    }
  }
  cases.push_back({Op::Add, dtype, {A, B}, Scalar::highest(dtype)});
  for (const DType to : dtypes) {
    cases.push_back({Op::Cast, to, {A}});
    if (size_of(to) == size_of(dtype)) cases.push_back({Op::Bitcast, to, {A}});
  }
  return cases;
}

// One kernel for all the cases: the columns take the first slots, and the results the rest.
Tree tree_for(DType dtype, int32_t lanes, const std::vector<Case>& cases) {
  Tree t;
  const int32_t width = t.index(lanes);
  const int32_t at = t.times(t.task_loop(), width);
  int32_t columns[ColumnCount];
  for (int i = 0; i < ColumnCount; ++i) {
    columns[i] = t.load(i, i == Condition ? DType::Bool : dtype, lanes, at);
  }
  int64_t slot = ColumnCount;
  for (const Case& test : cases) {
    std::vector<int32_t> operands;
    for (const Column column : test.operands) operands.push_back(columns[column]);
    if (test.constant) operands.back() = t.constant(*test.constant, lanes);
    operands.resize(3, no_value);
    t.store(slot++, t.compute(test.op, test.result, operands[0], operands[1], operands[2]), at);
  }
  t.end();
  return t;
}

// In a loop tree, integer division truncates.
Scalar expected_result(const Case& test, const std::vector<Scalar>& x) {
  if (!is_integer(test.result) || (test.op != Op::Div && test.op != Op::Mod)) {
    return evaluate(test.op, test.result, x);
  }
  const auto divide = [&](auto a, auto b) { return test.op == Op::Div ? a / b : a % b; };
  if (is_signed(test.result)) return {test.result, divide(x[0].bits, x[1].bits)};
  return Scalar::from_int(
      test.result, static_cast<int64_t>(
                       divide(static_cast<uint64_t>(x[0].bits), static_cast<uint64_t>(x[1].bits))));
}

bool same(const Scalar& a, const Scalar& b) {
  return a == b || (std::isnan(a.to_double()) && std::isnan(b.to_double()));
}

bool is_right(const Case& test, const std::vector<Scalar>& x, const Scalar& actual) {
  if (same(actual, expected_result(test, x))) return true;
  if (test.op != Op::MulAdd || !is_float(test.result)) return false;
  // A processor without fused multiply-add rounds twice, and one with it only once.
  const Scalar product = evaluate(Op::Mul, test.result, std::span(x).first(2));
  if (same(actual, evaluate(Op::Add, test.result, std::vector{product, x[2]}))) return true;
  const auto single = [&](int i) { return static_cast<float>(x[i].to_double()); };
  return test.result == DType::Float32 &&
         same(actual, Scalar::from_double(test.result, std::fma(single(0), single(1), single(2))));
}

// Every pair of edge values as A and B.
std::vector<std::vector<Scalar>> input_rows(DType dtype, int32_t lanes) {
  const std::vector<Scalar> values = edge_values(dtype);
  const size_t n = values.size();
  std::vector<std::vector<Scalar>> rows;
  for (size_t i = 0; i < 2 * n * n || i % lanes != 0; ++i) {
    const Scalar a = values[i % n];
    const Scalar b = values[i / n % n];
    const bool traps = b.bits == 0 || (b.bits == -1 && a == Scalar::lowest(dtype));
    const auto round = static_cast<int64_t>(i / (n * n));
    rows.push_back({a, b, values[(i + i / n + round) % n], traps ? Scalar::from_int(dtype, 1) : b,
                    Scalar{DType::Bool, round % 2}});
  }
  return rows;
}

void check_results(const Image& image, const Target& target, DType dtype, int32_t lanes,
                   const std::vector<Case>& cases) {
  const auto rows = input_rows(dtype, lanes);
  std::vector buffers(ColumnCount + cases.size(), std::vector<char>(rows.size() * sizeof(double)));
  std::vector<int64_t> args;
  for (const auto& buffer : buffers) args.push_back(address(buffer.data()));
  for (size_t i = 0; i < rows.size(); ++i) {
    for (int column = 0; column < ColumnCount; ++column) {
      rows[i][column].store(&buffers[column][i * size_of(rows[i][column].dtype)]);
    }
  }
  assert_int_equal(run(image, args, 0, static_cast<int64_t>(rows.size()) / lanes), 0);

  std::vector<Scalar> x;
  for (size_t c = 0; c < cases.size(); ++c) {
    const Case& test = cases[c];
    for (size_t i = 0; i < rows.size(); ++i) {
      x.clear();
      for (const Column column : test.operands) x.push_back(rows[i][column]);
      if (test.constant) x.back() = *test.constant;
      const char* result = &buffers[ColumnCount + c][i * size_of(test.result)];
      if (test.result == DType::Bool) assert_in_range(*result, 0, 1);
      const Scalar actual = Scalar::load(test.result, result);
      if (is_right(test, x, actual)) continue;
      fail_msg("%s",
               concat(target.cpu, ", ", lanes, " lanes: ", test.op, " of ", dtype, " (", join(x),
                      ") to ", test.result, " is ", actual, ", not ", expected_result(test, x))
                   .c_str());
    }
  }
}

// Code for other processors can't be run, but that it links shows that it calls no library.
void check_operations(int32_t lanes) {
  for (const DType dtype : dtypes) {
    const std::vector<Case> cases = cases_for(dtype);
    const Tree tree = tree_for(dtype, lanes, cases);
    for (const Target& target : all_targets()) {
      const Image image = compile(tree, target);
      assert_true(image.entry < image.bytes.size());
      if (runs_here(target)) check_results(image, target, dtype, lanes, cases);
    }
  }
}

void scalars_agree_with_evaluate(void**) { check_operations(1); }
void vectors_narrower_than_a_register_agree_with_evaluate(void**) { check_operations(2); }
void vectors_of_eight_agree_with_evaluate(void**) { check_operations(8); }
void vectors_wider_than_a_register_agree_with_evaluate(void**) { check_operations(32); }

Scalar combine_by_halves(Op op, std::vector<Scalar> lanes) {
  for (size_t half = lanes.size() / 2; half > 0; half /= 2) {
    for (size_t i = 0; i < half; ++i) {
      lanes[i] = evaluate(op, lanes[i].dtype, std::vector{lanes[i], lanes[i + half]});
    }
  }
  return lanes.front();
}

void check_combine(DType dtype, int32_t lanes) {
  constexpr Op ops[] = {Op::Add, Op::Max, Op::Min};
  Tree t;
  const int32_t vector = t.load(0, dtype, lanes, t.index(0));
  for (int i = 0; i < 3; ++i) {
    const int32_t combined = t.add({Kind::Combine, ops[i], dtype, 1, vector});
    t.store(1, combined, t.index(i));
  }
  const Image image = compile(t);

  const std::vector<Scalar> values = edge_values(dtype);
  for (size_t start = 0; start < values.size(); ++start) {
    for (const size_t step : {0, 1, 3}) {
      std::vector<Scalar> x;
      std::vector<char> input(lanes * sizeof(double));
      for (size_t i = 0; i < static_cast<size_t>(lanes); ++i) {
        x.push_back(values[(start + i * step) % values.size()]);
        x.back().store(&input[i * size_of(dtype)]);
      }
      alignas(double) char output[3 * sizeof(double)];
      run(image, {address(input.data()), address(output)});
      for (int i = 0; i < 3; ++i) {
        assert_true(
            same(Scalar::load(dtype, output + i * size_of(dtype)), combine_by_halves(ops[i], x)));
      }
    }
  }
}

void lanes_combine_in_a_fixed_order(void**) {
  for (const DType dtype : dtypes) {
    for (const int32_t lanes : {1, 2, 8, 32}) check_combine(dtype, lanes);
  }
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(scalars_agree_with_evaluate),
      cmocka_unit_test(vectors_narrower_than_a_register_agree_with_evaluate),
      cmocka_unit_test(vectors_of_eight_agree_with_evaluate),
      cmocka_unit_test(vectors_wider_than_a_register_agree_with_evaluate),
      cmocka_unit_test(lanes_combine_in_a_fixed_order),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
