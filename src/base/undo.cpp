#include "base/undo.h"

#include <exception>
#include <ranges>
#include <utility>

namespace tg {
namespace {

thread_local Undo* current = nullptr;

}  // namespace

Undo::Undo() : outer_(std::exchange(current, this)) {}

Undo::~Undo() {
  current = outer_;
  if (actions_.empty() || std::uncaught_exceptions() == exceptions_) return;
  for (const std::function<void()>& action : std::views::reverse(actions_)) action();
}

Undo* Undo::innermost() { return current; }

void Undo::add(std::function<void()> action) {
  exceptions_ = std::uncaught_exceptions();
  actions_.push_back(std::move(action));
}

Undo::Pause::Pause() : paused_(std::exchange(current, nullptr)) {}

Undo::Pause::~Pause() { current = paused_; }

}  // namespace tg
