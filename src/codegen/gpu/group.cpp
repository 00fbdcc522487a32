#include "codegen/gpu/group.h"

#include <algorithm>
#include <bit>

#include "schedule/expression.h"
#include "schedule/gpu_plan.h"

namespace tg::gpu {

Sym count_of(std::span<const Node> axes) {
  Sym count = 1;
  for (const Node& axis : axes) count = count * extent_of(axis);
  return count;
}

Group::Group(const CodegenOptions& options)
    : emitter_(options),
      gpu_(options.target.gpu.value_or(Gpu{})),
      number_(code(), code().add({.kind = Kind::TaskBegin, .dtype = DType::Int64})),
      thread_(code(), code().add({.kind = Kind::Thread, .dtype = DType::Int64})) {}

int64_t Group::most_threads() const {
  return std::min<int64_t>(tuning().apply(Knob::Lanes, usual_threads),
                           std::bit_floor(static_cast<unsigned>(gpu_.most_threads)));
}

Number Group::clamp(const Number& position, const Sym& count, int64_t step) {
  return count % step == 0 ? position : apply(Op::Min, position, value(max(count - 1, 0)));
}

Number Group::is_before(const Number& position, const Sym& count, int64_t step) {
  return count % step == 0 ? value(always()) : position < value(count);
}

void Group::at_point(std::span<const Node> axes, const Number& position, const Body& body) {
  if (axes.empty()) return emitter_.scoped(body);
  if (axes.size() == 1) return emitter_.bind(axes[0], position.reg(), body);
  // There is a point, so no extent is 0.
  const Number extent = value(extent_of(axes.back()));
  emitter_.bind(axes.back(), remainder_of(position, extent).reg(),
                [&] { at_point(axes.first(axes.size() - 1), position / extent, body); });
}

void Group::when(const Number& condition, const Body& body) {
  code().add({.kind = Kind::If, .a = condition.reg()});
  emitter_.scoped(body);
  code().add({.kind = Kind::End});
}

void Group::repeat(const Number& times, std::span<const Node> uses,
                   const std::function<void(const Number&)>& body, int64_t unroll) {
  emitter_.hoist(uses);
  const Reg end = number_.like(times).reg();
  const Reg counter = code().add(
      {.kind = Kind::Loop, .dtype = DType::Int64, .a = code().index(0), .b = end, .imm = unroll});
  emitter_.scoped([&] { body({code(), counter}); });
  code().add({.kind = Kind::End});
}

std::vector<Instruction> Group::prepare(std::span<const Node> stores, const Number& mask) {
  std::vector<Instruction> writes;
  for (const Node& store : stores) {
    writes.push_back({.kind = Kind::Store,
                      .dtype = store.source(0).dtype(),
                      .a = emitter_.value(address_of(store)),
                      .c = mask.reg(),
                      .d = emitter_.value(store.source(0)),
                      .imm = buffer_of(store)});
  }
  return writes;
}

void Group::store(std::span<const Node> stores, const Number& mask) {
  for (const Instruction& write : prepare(stores, mask)) code().add(write);
}

void Group::need_shared(DType dtype, int64_t count) {
  shared_bytes_ = std::max(shared_bytes_, count * size_of(dtype));
}

Number Group::read_shared(DType dtype, const Number& index) {
  return {
      code(),
      code().add({.kind = Kind::Load, .dtype = dtype, .a = index.reg(), .imm = scratch_buffer})};
}

void Group::write_shared(const Number& index, const Number& value) {
  code().add({.kind = Kind::Store,
              .dtype = value.dtype(),
              .a = index.reg(),
              .d = value.reg(),
              .imm = scratch_buffer});
}

void Group::barrier() { code().add({.kind = Kind::Barrier}); }

}  // namespace tg::gpu
