// Builds loop trees by hand, and runs them.
#pragma once

#include <bit>
#include <string>
#include <vector>

#include "base/error.h"
#include "device/cpu/compiler.h"
#include "device/cpu/host.h"
#include "ir/scalar.h"

namespace tg::test {

struct Tree {
  std::vector<Instruction> code;

  int32_t add(const Instruction& instruction) {
    code.push_back(instruction);
    return static_cast<int32_t>(code.size()) - 1;
  }
  int32_t constant(Scalar value, int32_t lanes = 1) {
    return add({.kind = Kind::Constant, .dtype = value.dtype, .lanes = lanes, .imm = value.bits});
  }
  int32_t index(int64_t value) { return constant({DType::Int64, value}); }
  int32_t argument(int64_t slot, DType dtype = DType::Int64) {
    return add({.kind = Kind::Argument, .dtype = dtype, .imm = slot});
  }
  int32_t lane_numbers(int32_t lanes) {
    return add({.kind = Kind::Lanes, .dtype = DType::Int64, .lanes = lanes});
  }
  int32_t splat(int32_t a, int32_t lanes) {
    return add({.kind = Kind::Splat, .dtype = code[a].dtype, .lanes = lanes, .a = a});
  }
  int32_t compute(Op op, DType dtype, int32_t a, int32_t b = no_value, int32_t c = no_value) {
    return add({Kind::Compute, op, dtype, code[a].lanes, a, b, c});
  }
  int32_t plus(int32_t a, int32_t b) { return compute(Op::Add, code[a].dtype, a, b); }
  int32_t times(int32_t a, int32_t b) { return compute(Op::Mul, code[a].dtype, a, b); }
  int32_t less(int32_t a, int32_t b) { return compute(Op::Lt, DType::Bool, a, b); }
  int32_t load(int64_t slot, DType dtype, int32_t lanes, int32_t at, int32_t stride = no_value,
               int32_t mask = no_value) {
    return add({Kind::Load, Op::Add, dtype, lanes, at, stride, mask, no_value, slot});
  }
  void store(int64_t slot, int32_t value, int32_t at, int32_t stride = no_value,
             int32_t mask = no_value) {
    add({Kind::Store, Op::Add, code[value].dtype, code[value].lanes, at, stride, mask, value,
         slot});
  }
  int32_t like(Kind kind, int32_t a, int32_t b = no_value) {
    return add({kind, Op::Add, code[a].dtype, code[a].lanes, a, b});
  }
  int32_t variable(int32_t initial) { return like(Kind::Variable, initial); }
  int32_t read(int32_t variable) { return like(Kind::Read, variable); }
  void write(int32_t variable, int32_t value) { like(Kind::Write, variable, value); }
  int32_t loop(int32_t begin, int32_t end, int64_t unroll = 0) {
    return add({.kind = Kind::Loop, .dtype = DType::Int64, .a = begin, .b = end, .imm = unroll});
  }
  int32_t task_loop(int64_t unroll = 0) {
    const int32_t begin = add({.kind = Kind::TaskBegin, .dtype = DType::Int64});
    return loop(begin, add({.kind = Kind::TaskEnd, .dtype = DType::Int64}), unroll);
  }
  void end() { add({.kind = Kind::End}); }
};

inline Target x86_target(const char* cpu) { return {"x86_64-unknown-linux-gnu", cpu, ""}; }
inline Target aarch64_target() { return {"aarch64-unknown-linux-gnu", "generic", "+neon"}; }

inline std::vector<Target> all_targets() {
  return {x86_target("x86-64"), x86_target("x86-64-v2"), x86_target("x86-64-v3"),
          x86_target("x86-64-v4"), aarch64_target()};
}

// The names of the x86-64 levels sort as the levels do.
inline bool runs_here(const Target& target) {
  const Target host = host_target();
  return target.triple == host.triple && target.cpu <= host.cpu;
}

inline Image compile(const Tree& tree, const Target& target = host_target()) {
  const std::span<const Instruction> kernel = tree.code;
  return compile_images({&kernel, 1}, target, 1).front();
}

inline int64_t address(const void* buffer) { return reinterpret_cast<intptr_t>(buffer); }

inline int32_t run(const Image& image, const std::vector<int64_t>& args, int64_t begin = 0,
                   int64_t end = 1) {
  alignas(64) char scratch[1024];
  return ExecutableImage(image).function()(args.data(), begin, end, scratch);
}

// A tile of 6 rows by 2 vectors of floats: C = A B, with B packed and the rows of A `lda` apart.
// Slots: A, B, C, lda, depth. The sum runs over `outer` blocks of `depth` steps each.
inline Tree matmul_tile(int32_t lanes, int64_t outer, int64_t unroll) {
  constexpr int rows = 6;
  constexpr int columns = 2;
  Tree t;
  int32_t sums[rows][columns];
  int32_t row_starts[rows];
  const int32_t depth = t.argument(4);
  t.task_loop();
  for (int row = 0; row < rows; ++row) {
    row_starts[row] = t.times(t.argument(3), t.index(row));
    for (int32_t& sum : sums[row]) sum = t.variable(t.constant({DType::Float32, 0}, lanes));
  }
  const int32_t zero = t.index(0);
  const int32_t block = t.times(t.loop(zero, t.index(outer)), depth);
  const int32_t k = t.plus(t.loop(zero, depth, unroll), block);
  const int32_t b_start = t.times(k, t.index(columns * lanes));
  int32_t b[columns];
  for (int column = 0; column < columns; ++column) {
    b[column] = t.load(1, DType::Float32, lanes, t.plus(b_start, t.index(column * lanes)));
  }
  for (int row = 0; row < rows; ++row) {
    const int32_t a = t.splat(t.load(0, DType::Float32, 1, t.plus(row_starts[row], k)), lanes);
    for (int column = 0; column < columns; ++column) {
      const int32_t sum = sums[row][column];
      t.write(sum, t.compute(Op::MulAdd, DType::Float32, a, b[column], t.read(sum)));
    }
  }
  t.end();
  t.end();
  for (int i = 0; i < rows * columns; ++i) {
    const int32_t sum = t.read(sums[i / columns][i % columns]);
    t.store(2, sum, t.index(i * lanes));
  }
  t.end();
  return t;
}

}  // namespace tg::test
