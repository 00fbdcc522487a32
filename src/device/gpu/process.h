// Which process a driver belongs to.
#pragma once

#include <sys/types.h>
#include <unistd.h>

namespace tg {

// A driver's threads do not survive a fork, so in the child its calls would hang.
class LoadingProcess {
 public:
  bool is_this() const { return getpid() == id_; }
  // Code::Device in a child.
  void require_this(const char* driver) const;

 private:
  pid_t id_ = getpid();
};

}  // namespace tg
