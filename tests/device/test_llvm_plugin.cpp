// Loop trees built by hand: control flow, memory, the quality of the code, and refusals.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <numeric>
#include <sstream>
#include <thread>

#include "tree_builder.h"

#include "support/cmocka_cpp.h"

using namespace tg;
using namespace tg::test;

namespace {

bool contains(const std::string& text, const char* part) { return text.find(part) != text.npos; }

std::string assembly(const Tree& tree, const char* cpu) {
  return compile_listing(tree.code, x86_target(cpu), Listing::Assembly);
}

// Slot 0 gets the sum of the tasks' numbers, with the odd ones negated.
Tree alternating_sum(int64_t unroll) {
  Tree t;
  const int32_t zero = t.index(0);
  const int32_t sum = t.variable(zero);
  const int32_t i = t.task_loop(unroll);
  const int32_t odd = t.compute(Op::And, DType::Int64, i, t.index(1));
  t.like(Kind::If, t.compute(Op::Cast, DType::Bool, odd));
  t.write(sum, t.compute(Op::Sub, DType::Int64, t.read(sum), i));
  t.add({.kind = Kind::Else});
  t.write(sum, t.plus(t.read(sum), i));
  t.end();
  t.end();
  t.store(0, t.read(sum), zero);
  return t;
}

void loops_run_through_their_range_however_unrolled(void**) {
  for (const int64_t unroll : {0, 1, 3, 4}) {
    const Image image = compile(alternating_sum(unroll));
    for (int64_t end = -5; end < 12; ++end) {
      int64_t expected = 0;
      for (int64_t i = -3; i < end; ++i) expected += i % 2 != 0 ? -i : i;
      int64_t sum = 99;
      assert_int_equal(run(image, {address(&sum)}, -3, end), 0);
      assert_int_equal(sum, expected);
    }
  }
}

void arguments_and_scratch_memory_reach_the_kernel(void**) {
  Tree t;
  const int32_t zero = t.index(0);
  const int32_t numbers = t.compute(Op::Cast, DType::Float64, t.lane_numbers(4));
  t.store(scratch_buffer, t.times(numbers, t.splat(t.argument(1, DType::Float64), 4)), zero);
  t.store(0, t.load(scratch_buffer, DType::Float64, 1, t.argument(2)), zero);
  double result = 0;
  run(compile(t), {address(&result), std::bit_cast<int64_t>(1.5), 3});
  assert_true(result == 4.5);
}

void buffers_may_be_the_same_memory(void**) {
  Tree t;
  const int32_t zero = t.index(0);
  t.task_loop();
  const int32_t one = t.index(1);
  t.store(1, t.plus(t.load(0, DType::Int64, 1, zero), one), zero);
  t.end();
  int64_t counter = 0;
  run(compile(t), {address(&counter), address(&counter)}, 0, 10);
  assert_int_equal(counter, 10);
}

void any_byte_but_zero_is_true(void**) {
  Tree t;
  const int32_t zero = t.index(0);
  t.store(0, t.load(0, DType::Bool, 4, zero), zero);
  uint8_t bytes[] = {0, 1, 2, 128};
  run(compile(t), {address(bytes)});
  assert_memory_equal(bytes, "\0\1\1\1", 4);
}

void a_fault_in_any_lane_is_returned_at_the_end(void**) {
  for (const int32_t lanes : {1, 8}) {
    Tree t;
    const int32_t width = t.index(lanes);
    const int32_t task = t.task_loop();
    t.like(Kind::Fault, t.load(0, DType::Bool, lanes, t.times(task, width)));
    t.store(1, task, t.index(0));
    t.end();
    const Image image = compile(t);
    for (int bad = 0; bad <= 16; ++bad) {
      bool flags[17] = {};
      flags[bad] = true;
      int64_t last = 0;
      assert_int_equal(run(image, {address(flags), address(&last)}, 0, 16 / lanes), bad < 16);
      assert_int_equal(last, 16 / lanes - 1);
    }
  }
}

// One page between two that can't be touched.
struct GuardedPage {
  const int64_t size = sysconf(_SC_PAGESIZE);
  uint8_t* const bytes = static_cast<uint8_t*>(mmap(nullptr, 3 * size, PROT_NONE,
                                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) +
                         size;
  GuardedPage() { assert_int_equal(mprotect(bytes, size, PROT_READ | PROT_WRITE), 0); }
  ~GuardedPage() { munmap(bytes - size, 3 * size); }
};

enum class Layout : uint8_t { Contiguous, Strided, Indexed };
// With LowerHalf, the compiler knows that the other lanes are always masked.
enum class Mask : uint8_t { None, Scalar, Vector, LowerHalf };

// Loads from slot 0 into slot 1, then stores slot 2 in their place. Slots 3 to 5 hold the first
// index, the stride unless the compiler knows it, and how many lanes the mask lets through.
Tree exchange_tree(DType dtype, int32_t lanes, Layout layout, Mask masking,
                   std::optional<int64_t> known_stride) {
  Tree t;
  const int32_t zero = t.index(0);
  const int32_t numbers = t.lane_numbers(lanes);
  int32_t at = t.argument(3);
  int32_t stride = no_value;
  if (layout == Layout::Strided) stride = known_stride ? t.index(*known_stride) : t.argument(4);
  if (layout == Layout::Indexed) {
    const int32_t offsets = t.times(numbers, t.splat(t.argument(4), lanes));
    at = t.plus(offsets, t.splat(at, lanes));
  }
  int32_t mask = no_value;
  if (masking == Mask::Scalar) mask = t.less(zero, t.argument(5));
  if (masking == Mask::Vector) mask = t.less(numbers, t.splat(t.argument(5), lanes));
  if (masking == Mask::LowerHalf) {
    mask = t.compute(Op::And, DType::Bool, t.less(numbers, t.splat(t.index(lanes / 2), lanes)),
                     t.splat(t.less(zero, t.argument(5)), lanes));
  }
  t.add({.kind = Kind::Prefetch, .dtype = dtype, .a = t.index(int64_t{1} << 50)});
  t.store(1, t.load(0, dtype, lanes, at, stride, mask), zero);
  t.store(0, t.load(2, dtype, lanes, zero), at, stride, mask);
  return t;
}

// The last lane that is let through lies at the edge of the page, and those after it outside.
void check_exchange(const Image& image, int64_t size, int32_t lanes, int64_t stride,
                    int64_t active) {
  const GuardedPage page;
  for (int64_t i = 0; i < page.size; ++i) page.bytes[i] = static_cast<uint8_t>(i % 251);
  const int64_t edge = stride < 0 ? 0 : page.size / size - 1;
  const int64_t first = edge - (active - 1) * stride;

  std::vector<uint8_t> stored(lanes * size);
  std::iota(stored.begin(), stored.end(), 1);
  std::vector<uint8_t> expected_load(stored.size(), 0);
  std::vector<uint8_t> expected_page(page.bytes, page.bytes + page.size);
  for (int64_t lane = 0; lane < active; ++lane) {
    const int64_t offset = (first + lane * stride) * size;
    std::memcpy(&expected_load[lane * size], page.bytes + offset, size);
    std::memcpy(&expected_page[offset], &stored[lane * size], size);
  }
  std::vector<uint8_t> loaded(stored.size(), 0xff);
  run(image,
      {address(page.bytes), address(loaded.data()), address(stored.data()), first, stride, active});
  assert_memory_equal(loaded.data(), expected_load.data(), loaded.size());
  assert_memory_equal(page.bytes, expected_page.data(), page.size);
}

void check_accesses(const Target& target, DType dtype, int32_t lanes, Layout layout, Mask mask,
                    std::optional<int64_t> known_stride = {}) {
  const Image image = compile(exchange_tree(dtype, lanes, layout, mask, known_stride), target);
  if (!runs_here(target)) return;
  if (layout == Layout::Contiguous) known_stride = 1;
  for (const int64_t stride : {1, 2, 3, 0, -1, -2}) {
    if (stride != known_stride.value_or(stride)) continue;
    const int32_t most = mask == Mask::LowerHalf ? lanes / 2 : lanes;
    check_exchange(image, size_of(dtype), lanes, stride, most);
    if (mask != Mask::None) check_exchange(image, size_of(dtype), lanes, stride, 0);
    if (mask == Mask::Vector) check_exchange(image, size_of(dtype), lanes, stride, lanes * 2 / 3);
  }
}

void loads_and_stores_touch_exactly_their_lanes(void**) {
  const std::pair<DType, int32_t> types[] = {
      {DType::Float32, 1}, {DType::Float32, 2}, {DType::Float32, 8}, {DType::Float32, 16},
      {DType::Int32, 32},  {DType::UInt8, 8},   {DType::Float64, 4}, {DType::Int64, 8}};
  for (const Target& target : all_targets()) {
    for (const auto& [dtype, lanes] : types) {
      for (const Mask mask : {Mask::None, Mask::Scalar, Mask::Vector, Mask::LowerHalf}) {
        for (const Layout layout : {Layout::Contiguous, Layout::Strided, Layout::Indexed}) {
          check_accesses(target, dtype, lanes, layout, mask);
        }
        for (const int64_t stride : {-1, 0, 2}) {
          check_accesses(target, dtype, lanes, Layout::Strided, mask, stride);
        }
      }
    }
  }
}

void filling_and_copying_call_no_library(void**) {
  Tree t;
  const int32_t i = t.task_loop();
  t.store(0, t.constant({DType::UInt8, 0}), i);
  t.store(1, t.load(2, DType::Float32, 1, i), i);
  t.end();
  for (const Target& target : all_targets()) assert_false(compile(t, target).bytes.empty());
}

void a_matmul_tile_multiplies(void**) {
  constexpr int width = 16, depth = 7, outer = 3, lda = 25;
  std::vector<float> a(6 * lda), b(outer * depth * width), c(6 * width);
  std::iota(a.begin(), a.end(), -40);
  std::iota(b.begin(), b.end(), -100);
  run(compile(matmul_tile(width / 2, outer, 2)),
      {address(a.data()), address(b.data()), address(c.data()), lda, depth});
  for (int i = 0; i < 6 * width; ++i) {
    float sum = 0;
    for (int k = 0; k < outer * depth; ++k)
      sum += a[i / width * lda + k] * b[k * width + i % width];
    assert_true(c[i] == sum);
  }
}

// The lines of the basic block with the most fused multiply-adds.
std::vector<std::string> hot_block(const std::string& listing) {
  std::vector<std::vector<std::string>> blocks(1);
  std::istringstream lines(listing);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with('\t') || line.starts_with("\tj")) {
      blocks.emplace_back();
    } else if (!line.starts_with("\t.")) {
      blocks.back().push_back(line);
    }
  }
  return std::ranges::max(blocks, {}, [](const auto& block) {
    return std::ranges::count_if(block, [](const auto& line) { return contains(line, "vfmadd"); });
  });
}

void a_matmul_tile_stays_in_registers(void**) {
  for (const int64_t outer : {1, 9}) {
    for (const int64_t unroll : {1, 4}) {
      int64_t vector_instructions = 0;
      for (const std::string& line :
           hot_block(assembly(matmul_tile(8, outer, unroll), "x86-64-v3"))) {
        assert_false(contains(line, "%rsp"));
        vector_instructions += contains(line, "%ymm") ? 1 : 0;
      }
      // For each step: 2 loads, 6 broadcasts and 12 multiply-adds.
      assert_int_equal(vector_instructions, 20 * unroll);
    }
  }
}

void avx512_uses_whole_registers(void**) {
  const std::vector<std::string> block = hot_block(assembly(matmul_tile(16, 1, 0), "x86-64-v4"));
  assert_int_equal(std::ranges::count_if(block,
                                         [](const std::string& line) {
                                           return contains(line, "vfmadd") &&
                                                  contains(line, "%zmm");
                                         }),
                   12);
}

void casts_stay_in_vectors_and_nothing_is_fused_unasked(void**) {
  Tree t;
  const int32_t zero = t.index(0);
  const int32_t x = t.load(0, DType::Float32, 8, zero);
  const int32_t y = t.plus(t.times(x, x), x);
  int64_t slot = 1;
  for (const DType to : {DType::Int8, DType::UInt8, DType::Int16, DType::Int32, DType::UInt32}) {
    t.store(slot++, t.compute(Op::Cast, to, y), zero);
  }
  const std::string text = assembly(t, "x86-64-v3");
  assert_true(contains(text, "vcvttps2dq"));
  assert_false(contains(text, "vcvttss2si"));
  assert_false(contains(text, "vfmadd"));
  assert_true(contains(compile_listing(t.code, aarch64_target(), Listing::Assembly), "fcvtzs"));
  assert_true(
      contains(compile_listing(t.code, host_target(), Listing::LlvmIr), "fmul <8 x float>"));
}

void threads_compile_the_same_images_at_once(void**) {
  std::vector<Tree> trees;
  for (int64_t unroll = 0; unroll < 6; ++unroll) trees.push_back(matmul_tile(4, 2, unroll));
  std::vector<std::span<const Instruction>> kernels;
  for (const Tree& tree : trees) kernels.emplace_back(tree.code);

  std::vector<Image> theirs;
  std::thread other([&] { theirs = compile_images(kernels, host_target(), 3); });
  const std::vector<Image> ours = compile_images(kernels, host_target(), 3);
  other.join();
  for (size_t i = 0; i < trees.size(); ++i) {
    assert_true(ours[i].bytes == compile(trees[i]).bytes);
    assert_true(ours[i].bytes == theirs[i].bytes);
  }
  assert_true(compile_images({}, host_target(), 3).empty());
}

std::string refusal(const Tree& tree, const Target& target) {
  try {
    compile(tree, target);
  } catch (const Error& error) {
    return error.code() == Code::Internal ? error.what() : "another code";
  }
  return "no error";
}

void assert_refused(const Tree& tree, const char* reason, const Target& target = host_target()) {
  const std::string message = refusal(tree, target);
  if (!contains(message, reason)) fail_msg("expected \"%s\", got: %s", reason, message.c_str());
}

void a_malformed_tree_is_an_error(void**) {
  // Values 0, 1 and 2: an index, a vector of floats, and an index whose loop has ended.
  Tree start;
  const int32_t zero = start.index(0);
  start.constant({DType::Float32, 0}, 4);
  start.loop(zero, zero);
  start.end();
  const std::pair<Instruction, const char*> mistakes[] = {
      {{.kind = Kind::End}, "instruction 4 of the loop tree: no block is open"},
      {{.kind = Kind::Else}, "an Else has no If"},
      {{.kind = Kind::Loop, .a = 0, .b = 0}, "a block has no End"},
      {{.kind = Kind::Variable, .a = 2}, "operand 2 is not a value in scope"},
      {{.kind = Kind::Variable, .a = 9}, "operand 9 is not a value in scope"},
      {{.kind = Kind::Read, .a = 0}, "not a Variable"},
      {{.kind = Kind::If, .a = 0}, "operand 0 is int64x1, not boolx1"},
      {{Kind::Compute, Op::Add, DType::Float32, 4, 1, 0}, "operand 0 is int64x1, not float32x4"},
      {{Kind::Compute, Op::Exp, DType::Float32, 4, 1}, "exp is not defined for float32"},
      {{.kind = Kind::Constant, .dtype = DType::Float16}, "half-precision"},
      {{.kind = Kind::Constant, .dtype = DType::Int8, .lanes = 3}, "3 lanes"},
  };
  for (const auto& [instruction, reason] : mistakes) {
    Tree tree = start;
    tree.add(instruction);
    assert_refused(tree, reason);
  }
  assert_int_equal(run(compile(start), {}), 0);
}

void a_bad_target_is_an_error(void**) {
  const std::string triple = x86_target("").triple;
  const Tree tree = matmul_tile(4, 1, 0);
  assert_refused(tree, "no back end", {"pdp11-dec-unix", "generic", ""});
  assert_refused(tree, "unknown processor \"z80\"", x86_target("z80"));
  assert_refused(tree, "unknown processor feature \"+warp\"", {triple, "x86-64", "+warp"});
  assert_refused(tree, "external symbol", {triple, "x86-64", "+soft-float"});
}

// Left to itself, LLVM would end the process here. What it was working on is abandoned, which a
// leak checker would report: hence the child, which ends without one.
void a_fatal_error_in_llvm_is_survived(void**) {
  constexpr int survived = 42;
  const pid_t child = fork();
  if (child == 0) {
    const bool refused = contains(refusal(alternating_sum(0), x86_target("i386")), "64-bit code");
    int64_t sum = 0;
    run(compile(alternating_sum(0)), {address(&sum)}, 0, 5);
    _exit(refused && sum == 2 ? survived : 1);
  }
  int status = 0;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_true(WIFEXITED(status) && WEXITSTATUS(status) == survived);
}

// This runs first, so that it covers the loading of LLVM.
void signal_handlers_are_left_alone(void**) {
  const auto handlers = [] {
    std::vector<void (*)(int)> list;
    for (int number = 1; number < NSIG; ++number) {
      struct sigaction action = {};
      sigaction(number, nullptr, &action);
      list.push_back(action.sa_handler);
    }
    return list;
  };
  const auto before = handlers();
  compile(alternating_sum(0));
  assert_true(handlers() == before);
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(signal_handlers_are_left_alone),
      cmocka_unit_test(loops_run_through_their_range_however_unrolled),
      cmocka_unit_test(arguments_and_scratch_memory_reach_the_kernel),
      cmocka_unit_test(buffers_may_be_the_same_memory),
      cmocka_unit_test(any_byte_but_zero_is_true),
      cmocka_unit_test(a_fault_in_any_lane_is_returned_at_the_end),
      cmocka_unit_test(loads_and_stores_touch_exactly_their_lanes),
      cmocka_unit_test(filling_and_copying_call_no_library),
      cmocka_unit_test(a_matmul_tile_multiplies),
      cmocka_unit_test(a_matmul_tile_stays_in_registers),
      cmocka_unit_test(avx512_uses_whole_registers),
      cmocka_unit_test(casts_stay_in_vectors_and_nothing_is_fused_unasked),
      cmocka_unit_test(threads_compile_the_same_images_at_once),
      cmocka_unit_test(a_malformed_tree_is_an_error),
      cmocka_unit_test(a_bad_target_is_an_error),
      cmocka_unit_test(a_fatal_error_in_llvm_is_survived),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
