// This process's place in a group, and how the ranks agree on each collective before any data
// moves. The context's run_mutex guards all but the rank, the size and the count of bytes.
#pragma once

#include <atomic>
#include <span>

#include "device/mpi/plugin.h"
#include "ir/collective.h"

namespace tg {

class Communicator {
 public:
  // Loads the plugin only under a launcher, or if the host has loaded MPI.
  Communicator(int64_t host_communicator, double time_limit);
  ~Communicator();
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  int rank() const { return membership_.rank; }
  int size() const { return membership_.size; }
  int64_t bytes_sent() const { return bytes_sent_; }
  // The collectives that this rank has come to, and how many of those failed.
  int64_t turns() const { return turns_; }
  int64_t failures() const { return failures_; }

  // Throws once the group has ended, with the reason.
  void check_open() const;
  // Waits for every rank's next collective. Either all return, or all throw.
  void agree(const Collective& collective, DType dtype, std::span<const int64_t> shape);
  // Takes a turn without waiting, and makes it fail on the other ranks.
  void excuse() noexcept;
  void transfer(std::span<const mpi::Message> messages);
  // Finalises MPI too, if libtg began it and has no more use for it.
  void leave();

  const int64_t host_communicator;
  double time_limit;  // in seconds; 0 for none

 private:
  struct Intent;
  void post(const Intent& intent);
  std::vector<Intent> hear_from_all(bool may_give_up);
  void check(mpi::Failure failure);
  [[noreturn]] void end(const std::string& reason, Code code = Code::Io);

  const mpi::Table* plugin_ = nullptr;
  mpi::Membership membership_;
  std::string ending_;  // why the group ended; empty until then
  int64_t turns_ = 0;
  int64_t failures_ = 0;
  int64_t unheard_ = 0;  // excused turns, whose notices from the others are still to come
  std::atomic<int64_t> bytes_sent_ = 0;
};

}  // namespace tg
