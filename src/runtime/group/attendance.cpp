#include "runtime/group/attendance.h"

#include "base/error.h"
#include "base/lock.h"
#include "runtime/group/communicator.h"
#include "runtime/realize.h"
#include "runtime/recorder.h"

namespace tg {

Attendance::Attendance(Context& context, size_t count) : context_(context) {
  const Lock running(context.run_mutex);
  group_ = context.communicator;
  if (!group_) return;
  last_turn_ = group_->turns() + static_cast<int64_t>(count);
  failures_ = group_->failures();
}

Attendance::~Attendance() {
  if (!group_ || std::uncaught_exceptions() == exceptions_) return;
  const Lock running(context_.run_mutex);
  // A collective that failed did so on every rank.
  if (group_->turns() < last_turn_ && group_->failures() == failures_) group_->excuse();
}

void take_part(Context& context, const Values& collectives) {
  Recorder* recorder = active_recorder(context);
  for (const ValuePtr& value : collectives) {
    value->collective = true;
    value->keep = true;
    if (recorder != nullptr) {
      value->traced = true;
      recorder->realize({value});
    } else {
      const Attendance attendance(context, count_collectives(std::span(&value->body, 1)));
      realize(context, {value});
    }
  }
}

}  // namespace tg
