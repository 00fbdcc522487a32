// All or nothing, for a call that makes several changes and may fail between them.
#pragma once

#include <functional>
#include <vector>

namespace tg {

// Collects the changes that this thread notes while it lives. If an exception ends it, it takes
// them back, the last first. Otherwise they are final, even inside another Undo.
class Undo {
 public:
  Undo();
  ~Undo();
  Undo(const Undo&) = delete;
  Undo& operator=(const Undo&) = delete;

  // Follows a change. `take_back` must not fail. If there is no room to note it, it runs now.
  template <class Action>
  static void note(const Action& take_back) {
    Undo* undo = innermost();
    if (undo == nullptr) return;
    try {
      undo->add(take_back);
    } catch (...) {
      take_back();
      throw;
    }
  }

  // While it lives, changes are not noted.
  class Pause {
   public:
    Pause();
    ~Pause();
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;

   private:
    Undo* paused_;
  };

 private:
  static Undo* innermost();
  void add(std::function<void()> action);

  Undo* outer_;
  int exceptions_ = 0;  // that were in flight when the last change was noted
  std::vector<std::function<void()>> actions_;
};

}  // namespace tg
