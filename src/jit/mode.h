// Follows the training mode through a capture, to learn how the function depends on its caller's.
#pragma once

#include <optional>
#include <utility>

namespace tg {

// A function that switches the mode for a while first asks for it, so as to restore it later. That
// question is told from others by the switch that follows it at once, and is no dependence.
class ModeTrace {
 public:
  explicit ModeTrace(bool on_entry) : on_entry_(on_entry), mode_(on_entry) {}

  bool ask() {
    proceed();
    just_asked_ = inherited_;
    return mode_;
  }

  void set(bool mode) {
    const bool saving = std::exchange(just_asked_, false);
    inherited_ = saved_ && !saving && mode == on_entry_;
    saved_ |= saving;
    mode_ = mode;
  }

  // The function does something else, perhaps by the answer that it has just had.
  void proceed() { depends_ |= std::exchange(just_asked_, false); }

  // The caller's mode, if the function's work depends on it.
  std::optional<bool> needed() const {
    return depends_ || just_asked_ ? std::optional(on_entry_) : std::nullopt;
  }
  // The mode that the function leaves in force, unless that is the caller's.
  std::optional<bool> left() const { return inherited_ ? std::nullopt : std::optional(mode_); }

 private:
  bool on_entry_;
  bool mode_;
  bool inherited_ = true;  // the mode is the caller's, untouched or restored
  bool just_asked_ = false;
  bool saved_ = false;
  bool depends_ = false;
};

}  // namespace tg
