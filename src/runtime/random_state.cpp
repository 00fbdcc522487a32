#include "runtime/random_state.h"

#include "base/error.h"
#include "runtime/access.h"
#include "runtime/create.h"

namespace tg {
namespace {

static_assert(sizeof(RandomState) == 2 * sizeof(int64_t));

void refuse_inside_jit(const Context& context) {
  const CallFrame* frame = CallFrame::innermost(context);
  if (frame == nullptr || frame->paused()) return;
  fail(Code::Jit, "a replay could not repeat this: do it outside the JIT's function");
}

}  // namespace

TensorPtr copy_random_state(const ContextPtr& context) {
  refuse_inside_jit(*context);
  const RandomState state = context->take_draws(0);
  return from_data({context, context->settings().default_device}, DType::Int64, {2},
                   reinterpret_cast<const std::byte*>(&state), sizeof state);
}

void restore_random_state(Context& context, const TensorPtr& state) {
  refuse_inside_jit(context);
  if (const Type type = state->type(); type.dtype != DType::Int64 || type.shape != Shape{2}) {
    fail(type.dtype != DType::Int64 ? Code::DType : Code::Shape,
         "the state must be int64 (2), not ", type);
  }
  RandomState place;
  read(state, reinterpret_cast<std::byte*>(&place), sizeof place);
  if (place.counter < 0 || place.counter > most_draws) {
    fail(Code::Argument, "the number of draws must be from 0 to ", most_draws, ", not ",
         place.counter);
  }
  context.set_random_state(place);
}

}  // namespace tg
