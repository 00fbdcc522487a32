#include "runtime/recorder.h"

namespace tg {
namespace {

thread_local CallFrame* top_frame = nullptr;

}  // namespace

CallFrame::CallFrame(const Context& context, Recorder* recorder, bool strict)
    : context_(context),
      recorder_(recorder),
      strict_(strict),
      outer_(std::exchange(top_frame, this)) {}

CallFrame::~CallFrame() { top_frame = outer_; }

CallFrame* CallFrame::innermost(const Context& context) {
  CallFrame* frame = top_frame;
  while (frame != nullptr && &frame->context_ != &context) frame = frame->outer_;
  return frame;
}

Recorder* active_recorder(const Context& context) {
  const CallFrame* frame = CallFrame::innermost(context);
  return frame != nullptr ? frame->recorder() : nullptr;
}

bool is_training(const Context& context) {
  Recorder* recorder = active_recorder(context);
  return recorder != nullptr ? recorder->training() : context.training();
}

}  // namespace tg
