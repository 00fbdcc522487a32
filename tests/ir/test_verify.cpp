// Graphs that the verifier must refuse. test_interpreter.cpp has a good one of each operation.
#include <bit>

#include "ir/print.h"
#include "ir/variable.h"

#include "graphs.h"

namespace tg::test {
namespace {

constexpr DType f32 = DType::Float32;
constexpr DType i64 = DType::Int64;
constexpr auto add = static_cast<int64_t>(Op::Add);

Node input(Shape shape, DType dtype = f32) { return param(0, dtype, std::move(shape), 0); }

void refuses(const Node& node, const char* part) {
  assert_refuses(Code::Internal, part, [&] { verify({&node, 1}); });
}

void bad_leaves_are_refused(void**) {
  refuses(param(-1, f32, {2}, 0), "the index is negative");
  refuses(input({-2}), "a size is negative");
  refuses(input({2}, DType::Void), "no dtype");
  refuses(constant({DType::UInt8, 256}), "cannot hold");
  refuses(constant({f32, std::bit_cast<int64_t>(0.1)}), "cannot hold");
  refuses(bound_variable("n", {1, 4}, 5), "out of range");
  refuses(free_variable(0, f32), "64-bit");
  refuses(make(Op::Iota, i64, {2}, {}, {1}), "no such axis");
  refuses(make(Op::Axis, i64, {}, {size_node(4)}, {0}), "not a tensor operation");
}

void bad_elementwise_nodes_are_refused(void**) {
  const Node x = input({2});
  const Node n = input({2}, i64);
  refuses(make(Op::Add, f32, {2}, {x}), "number of sources");
  refuses(make(Op::Neg, f32, {2}, {x}, {1}), "number of arguments");
  refuses(elementwise(Op::Add, {x, input({1})}), "shape (1) should be (2)");
  refuses(elementwise(Op::Add, {x, n}), "dtype int64 should be float32");
  refuses(elementwise(Op::Where, {x, x, x}), "should be bool");
  refuses(make(Op::Lt, f32, {2}, {x, x}), "should be bool");
  refuses(elementwise(Op::Div, {n, n}), "does not take int64");
  refuses(elementwise(Op::Xor, {x, x}), "does not take float32");
  refuses(convert(Op::Bitcast, x, i64), "widths differ");
  refuses(convert(Op::Weak, x, f32), "64-bit scalar");
  refuses(elementwise(Op::Add, {x, param(1, f32, {2}, 1)}), "different devices");
}

void bad_movement_is_refused(void**) {
  const Node x = input({2, 3});
  const Node flat = input({6});
  const Node one = size_node(1);
  refuses(make(Op::Reshape, f32, {7}, {x}), "number of elements");
  refuses(make(Op::Reshape, i64, {6}, {x}), "should be float32");
  refuses(make(Op::Permute, f32, {2, 2}, {x}, {0, 0}), "repeats");
  refuses(make(Op::Permute, f32, {2, 3}, {x}, {1, 0}), "should be (3, 2)");
  refuses(make(Op::Expand, f32, {4, 3}, {x}), "other than 1");
  refuses(make(Op::Slice, f32, {2, 3}, {x, one}, {1, 1}), "out of range");
  refuses(make(Op::Slice, f32, {2, 3}, {x, one}, {1, -1}), "out of range");
  refuses(make(Op::Slice, f32, {2, 1}, {x, one}, {1, 0}), "step is 0");
  refuses(make(Op::Pad, f32, {2, 5}, {x, x}, {1, 0}), "not an int64 scalar");
  refuses(make(Op::Pad, f32, {3, 5}, {x, one}, {1, 0}), "should be (2, 5)");
  refuses(make(Op::Strided, f32, {2}, {x, one, one}), "not flat");
  refuses(make(Op::Strided, f32, {6}, {flat, one, one}), "out of range");
  refuses(make(Op::Window, f32, {5, 3}, {flat}, {0, 1, 1}), "out of range");
  refuses(make(Op::Fold, f32, {4}, {x}, {0, 0, 1}), "not positive");
  refuses(make(Op::Cat, f32, {5, 3}, {x, x}, {0}), "do not add up");
  refuses(make(Op::Cat, f32, {0}, {}, {0}), "number of sources");
  refuses(make(Op::Detach, f32, {6}, {x}), "should be (2, 3)");
  refuses(make(Op::Composite, f32, {2, 3}, {x}), "no name");
}

void bad_work_across_elements_is_refused(void**) {
  const Node x = input({2, 3});
  const Node y = input({3, 4});
  const Node index = input({2, 2}, i64);
  refuses(make(Op::Reduce, f32, {1, 3}, {x}, {static_cast<int64_t>(Op::Sub), 0}),
          "not a reduction");
  refuses(make(Op::Reduce, f32, {3}, {x}, {add, 0}), "should be (1, 3)");
  refuses(make(Op::Reduce, f32, {1, 1}, {x}, {add, 1, 0}), "not in order");
  refuses(make(Op::Contract, f32, {2, 3}, {x, x}, {0, 2, 2, 1}), "two sizes");
  refuses(make(Op::Contract, f32, {2, 4}, {x, y}, {0, 2, 3, 1}), "one operand only");
  refuses(make(Op::Contract, f32, {2, 4}, {x, y}, {0, 0, 2, 1}), "repeats");
  refuses(make(Op::Contract, f32, {2, 4, 1}, {x, y}, {0, 3, 3, 1}), "neither operand");
  refuses(make(Op::Gather, f32, {2, 3}, {x, x}, {1}), "should be int64");
  refuses(make(Op::Gather, f32, {3, 2}, {x, input({3, 2}, i64)}, {1}), "out of range");
  refuses(make(Op::Scatter, f32, {2, 3}, {x, index, x}, {1, static_cast<int64_t>(Op::Add)}),
          "should be (2, 2)");
  refuses(make(Op::Scan, f32, {2, 3}, {x}, {1, static_cast<int64_t>(Op::Copy)}), "not a reduction");
  refuses(make(Op::Scan, f32, {2, 3}, {x}, {1, static_cast<int64_t>(Op::MulAdd)}),
          "number of sources");
  refuses(make(Op::Sort, DType::Int64, {2, 3}, {x}, {1}), "not unsigned");
  refuses(make(Op::Sort, DType::Int64, {2, 4}, {convert(Op::Cast, x, DType::UInt8)}, {1}),
          "out of range");
  refuses(make(Op::Update, f32, {2, 3}, {x, input({3}), size_node(0), size_node(3)}),
          "out of range");
}

void symbolic_sizes_must_match_for_every_value(void**) {
  const Sym n(free_variable(0, i64, {1, 8}, "n"));
  const Node x = input({n, 2});
  const Node good = make(Op::Reshape, f32, {n * 2}, {x});
  verify({&good, 1});
  refuses(make(Op::Reshape, f32, {n + 2}, {x}), "number of elements");
  refuses(make(Op::Slice, f32, {1, 2}, {x, n.node()}, {0, 1}), "out of range");
}

void the_message_and_the_listing_name_the_same_node(void**) {
  const Node two = constant(Scalar::from_double(f32, 2.5), {3});
  const Node graph =
      make(Op::Reduce, f32, {1}, {elementwise(Op::Shl, {input({3}), two})}, {add, 0});
  refuses(graph, "node %2, shl of float32 (3)");
  const std::string listing = print_graph({&graph, 1});
  assert_string_equal(listing.c_str(),
                      "%0 = param[0] : float32 (3) device 0\n"
                      "%1 = const[2.5] : float32 (3)\n"
                      "%2 = shl(%0, %1) : float32 (3)\n"
                      "%3 = reduce[add: 0](%2) : float32 (1) -> output 0\n");
}

}  // namespace
}  // namespace tg::test

int main() {
  using namespace tg::test;
  const CMUnitTest tests[] = {
      cmocka_unit_test(bad_leaves_are_refused),
      cmocka_unit_test(bad_elementwise_nodes_are_refused),
      cmocka_unit_test(bad_movement_is_refused),
      cmocka_unit_test(bad_work_across_elements_is_refused),
      cmocka_unit_test(symbolic_sizes_must_match_for_every_value),
      cmocka_unit_test(the_message_and_the_listing_name_the_same_node),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
