// What the code of one group of threads is written with. Positions are int64 Numbers.
//
// Every thread must reach every barrier. So a thread past the end of the work repeats the last
// point, which is always safe to read, and only its stores are masked.
#pragma once

#include <functional>
#include <span>

#include "codegen/emitter.h"
#include "codegen/math/number.h"

namespace tg::gpu {

using math::Number;

inline Number remainder_of(const Number& a, const Number& b) { return apply(Op::Mod, a, b); }

// The number of points of the axes.
Sym count_of(std::span<const Node> axes);

class Group {
 public:
  using Body = Emitter::Body;

  explicit Group(const CodegenOptions& options);
  Emitter& emitter() { return emitter_; }
  Builder& code() { return emitter_.code(); }
  const Gpu& gpu() const { return gpu_; }
  const Tuning& tuning() const { return emitter_.options().tuning; }
  // The most threads that a group should have, a power of two.
  int64_t most_threads() const;

  const Number& number() const { return number_; }
  const Number& thread() const { return thread_; }
  Number value(const Node& node) { return {code(), emitter_.value(node)}; }
  Number value(const Sym& index) { return value(index.node()); }

  // Positions are handed out `step` at a time, so the last few may be past `count`.
  Number clamp(const Number& position, const Sym& count, int64_t step);
  Number is_before(const Number& position, const Sym& count, int64_t step);
  // Runs `body` with the axes at their point of that number, the last axis changing fastest.
  void at_point(std::span<const Node> axes, const Number& position, const Body& body);

  void when(const Number& condition, const Body& body);
  // What `uses` has that does not change inside is computed first.
  void repeat(const Number& times, std::span<const Node> uses,
              const std::function<void(const Number&)>& body, int64_t unroll = 0);

  // Computes what the stores write. Adding the instructions then writes it.
  std::vector<Instruction> prepare(std::span<const Node> stores, const Number& mask);
  void store(std::span<const Node> stores, const Number& mask);

  // All uses of shared memory start at its beginning, with barriers between them.
  void need_shared(DType dtype, int64_t count);
  int64_t shared_bytes() const { return shared_bytes_; }
  Number read_shared(DType dtype, const Number& index);
  void write_shared(const Number& index, const Number& value);
  void barrier();

 private:
  Emitter emitter_;
  Gpu gpu_;
  Number number_;
  Number thread_;
  int64_t shared_bytes_ = 0;
};

}  // namespace tg::gpu
