// Collectives are the one thing that is not lazy. Ranks realize different things, so each
// collective happens where the program makes it, or at that place in every replay.
#pragma once

#include "runtime/context.h"
#include "runtime/value.h"

namespace tg {

// Work that is to take part in the group's next `count` collectives. If it fails short of one, the
// other ranks get an error there, and stay in step with this rank.
class Attendance {
 public:
  explicit Attendance(Context& context, size_t count = 1);
  ~Attendance();
  Attendance(const Attendance&) = delete;
  Attendance& operator=(const Attendance&) = delete;

 private:
  Context& context_;
  std::shared_ptr<Communicator> group_;
  int exceptions_ = std::uncaught_exceptions();
  int64_t last_turn_ = 0;
  int64_t failures_ = 0;
};

// Computes the values now and in order, or adds them to this thread's capture. Each is new, and its
// body has a Collective.
void take_part(Context& context, const Values& collectives);

}  // namespace tg
