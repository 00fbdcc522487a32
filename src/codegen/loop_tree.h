// A kernel as nested loops over explicit vectors: what a back end turns into machine code.
//
// The tree is stored flat. Loop and If open a block and End closes it. An instruction's value is
// named by its position, and can be used until the block that holds it ends.
#pragma once

#include <cstdint>

#include "ir/dtype.h"
#include "ir/op.h"

namespace tg {

// What every kernel is called as. It runs the tasks [begin, end), and may use the scratch memory,
// which is aligned to 64 bytes. `args` holds a buffer's address or a scalar's bits in each slot.
// The result is 0, or 1 if an index was out of range.
using KernelFunction = int32_t (*)(const int64_t* args, int64_t begin, int64_t end, void* scratch);

constexpr int32_t no_value = -1;
// The buffer of a Load or Store that is the scratch memory.
constexpr int64_t scratch_buffer = -1;

enum class Kind : uint8_t {
  Constant,   // imm: bits, as in Scalar. The same in every lane.
  Argument,   // imm: slot. An Int64 or a Float64.
  TaskBegin,  // Int64
  TaskEnd,    // Int64
  Lanes,      // the integer vector 0, 1, 2, ...
  Splat,      // a: a scalar, in every lane
  // op of a, b, c, which have the instruction's lanes. As in op.h, but Weak, FloorDiv, Checked
  // and the math functions never occur, and on integers Div and Mod truncate and need a divisor
  // that can't trap.
  Compute,
  Combine,  // a's lanes reduced to a scalar by op (Add, Mul, Max or Min), in a fixed order
  Shuffle,  // of each two blocks of |imm| lanes, a's first and b's first; or second, if imm < 0
  // imm: the buffer's slot. Lane i is the element at a + i * b if a is a scalar (b is an Int64, or
  // no_value for 1), or at a[i] if a is an Int64 vector. c, if given, is a Bool mask, with these
  // lanes or one: where it is false the lane is 0 and memory is untouched. Elements are aligned to
  // their own size only. A Bool is a byte, true unless 0.
  Load,
  Store,     // d to where a Load would read it, lowest lane first. dtype and lanes are d's.
  Prefetch,  // imm, a: as Load, but only a hint, which may point anywhere
  Variable,  // a mutable local, set to a
  Read,      // a: a Variable's value now
  Write,     // a: a Variable, set to b
  Loop,      // an Int64 that runs through [a, b), perhaps not at all. imm: times to unroll, or 0
  If,        // a: a scalar Bool
  Else,      // ends an If's block and opens the other
  End,
  Fault,  // a: a Bool of any lanes. If any is true, the kernel will return 1.

  // For GPUs only, where every value is a scalar and TaskBegin is the number of the group.
  Thread,    // Int64: the number of the thread within its group
  Barrier,   // waits for the whole group, whose stores to scratch memory can then be read
  Exchange,  // a, as the thread of this warp has it whose number differs in the bits imm
  // A warp adds the product of a 16 by 16 and a 16 by 8 matrix of the half type `dtype` to its
  // sums. a: the first of 4 Float32 Variables in a row. b, c: of 4 and of 2 UInt32, two elements in
  // each.
  MatrixProduct,
};

struct Instruction {
  Kind kind = Kind::End;
  Op op = Op::Add;
  DType dtype = DType::Void;
  int32_t lanes = 1;  // a power of two; 1 is a scalar
  int32_t a = no_value;
  int32_t b = no_value;
  int32_t c = no_value;
  int32_t d = no_value;
  int64_t imm = 0;
};

}  // namespace tg
