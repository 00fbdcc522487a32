#include "runtime/group/communicator.h"

#include <link.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "base/backoff.h"
#include "base/error.h"
#include "base/launcher.h"
#include "base/plugin_file.h"
#include "ir/sym.h"

namespace tg {
namespace {

bool is_mpi_loaded() {
  const auto is_mpi = [](dl_phdr_info* library, size_t /*size*/, void* /*data*/) -> int {
    return std::strstr(library->dlpi_name, "/libmpi.so") != nullptr;
  };
  return dl_iterate_phdr(is_mpi, nullptr) != 0;
}

// Null if this process is alone and need not ask MPI, or can't.
const mpi::Table* plugin_if_needed(bool required) {
  if (!required && !is_mpi_loaded()) return nullptr;
  try {
    return static_cast<const mpi::Table*>(open_plugin(
        {mpi::file_name, mpi::table_name, mpi::version, "the MPI plugin", "Open MPI's library"}));
  } catch (const Error&) {
    if (required) throw;
    return nullptr;
  }
}

}  // namespace

// What a rank is about to do, as it tells the others.
struct Communicator::Intent {
  bool failed = false;
  DType dtype = DType::Void;
  uint8_t axes = 0;
  double time_limit = 0;
  Collective collective = {};
  int64_t shape[most_exchanged_axes] = {};

  // The code for the difference, if there is one.
  std::optional<Code> conflict_with(const Intent& other) const {
    Collective call = collective;
    call.contents = other.collective.contents;
    if (call != other.collective) return Code::Argument;
    if (dtype != other.dtype) return Code::DType;
    const bool same = axes == other.axes && std::ranges::equal(shape, other.shape);
    return same && collective == other.collective ? std::nullopt : std::optional(Code::Shape);
  }

  std::string text() const {
    return concat(
        collective, " of ", dtype, " ", Shape(shape, shape + axes),
        collective.backward != 0 ? " for a gradient" : "",
        collective.contents != 0
            ? concat(", packed from tensors whose types have the checksum ", collective.contents)
            : "");
  }
};

Communicator::Communicator(int64_t communicator, double limit)
    : host_communicator(communicator), time_limit(limit) {
  const bool given = communicator != mpi::whole_job;
  const bool launched = is_one_of_several();
  plugin_ = plugin_if_needed(launched || given);
  if (plugin_ == nullptr) return;
  const mpi::Application application = {launched && !given, communicator, limit};
  check(plugin_->join(&application, &membership_));
  if (given && membership_.channel == nullptr) {
    fail(Code::Argument, "communicator=", communicator, " needs a host that has initialised MPI");
  }
}

Communicator::~Communicator() {
  if (membership_.channel != nullptr) plugin_->leave(membership_.channel);
}

void Communicator::leave() {
  ending_ = "this rank has left it";
  if (membership_.channel == nullptr) return;
  plugin_->leave(membership_.channel);
  check(plugin_->finish());
}

void Communicator::check_open() const {
  if (!ending_.empty()) fail(Code::Io, "the group has ended: ", ending_);
}

void Communicator::check(mpi::Failure failure) {
  if (failure != nullptr) end(failure->text, failure->code);
}

// The ranks are no longer in step, so the others are told that this one has gone.
void Communicator::end(const std::string& reason, Code code) {
  ending_ = reason;
  if (membership_.channel != nullptr) plugin_->leave(membership_.channel);
  fail(code, reason);
}

void Communicator::post(const Intent& intent) {
  mpi::Notice notice = {};
  static_assert(sizeof intent <= sizeof notice);
  std::memcpy(&notice, &intent, sizeof intent);
  check(plugin_->post(membership_.channel, &notice));
  bytes_sent_ += static_cast<int64_t>(sizeof notice) * (size() - 1);
}

// The next notice of each other rank. The wait ends at any rank's limit, since that one gives up.
std::vector<Communicator::Intent> Communicator::hear_from_all(bool may_give_up) {
  std::vector<Intent> intents(size());
  intents[rank()].time_limit = time_limit;
  std::vector<int> missing;
  for (int peer = 0; peer < size(); ++peer) {
    if (peer != rank()) missing.push_back(peer);
  }
  const auto is_heard = [&](int peer) {
    mpi::Notice notice = {};
    mpi::Heard heard = mpi::Heard::Nothing;
    check(plugin_->poll(membership_.channel, peer, &notice, &heard));
    if (heard == mpi::Heard::Farewell) end(concat("rank ", peer, " has left the group"));
    std::memcpy(static_cast<void*>(&intents[peer]), &notice, sizeof(Intent));
    return heard == mpi::Heard::Notice;
  };
  for (const Backoff backoff;; backoff.pause()) {
    std::erase_if(missing, is_heard);
    if (missing.empty()) return intents;
    for (const Intent& intent : intents) {
      const double limit = intent.time_limit;
      if (!may_give_up || limit == 0 || backoff.seconds() <= limit) continue;
      end(concat("rank ", missing[0], " did not come within the time limit of ", limit, " s"));
    }
  }
}

void Communicator::agree(const Collective& collective, DType dtype,
                         std::span<const int64_t> shape) {
  check_open();
  ++turns_;
  ++failures_;  // until the end is reached
  Intent own = {false, dtype, static_cast<uint8_t>(shape.size()), time_limit, collective};
  std::ranges::copy(shape, own.shape);
  post(own);
  for (; unheard_ > 0; --unheard_) hear_from_all(true);
  std::vector<Intent> intents = hear_from_all(true);
  intents[rank()] = own;

  if (const auto failed = std::ranges::find(intents, true, &Intent::failed);
      failed != intents.end()) {
    fail(Code::Io, "rank ", failed - intents.begin(), " failed on its way to ", own.text());
  }
  for (int peer = 1; peer < size(); ++peer) {
    if (const std::optional<Code> code = intents[0].conflict_with(intents[peer])) {
      fail(*code, "the ranks disagree: rank 0 is at ", intents[0].text(), ", but rank ", peer,
           " at ", intents[peer].text());
    }
  }
  // A rank may have given up since it posted. If so its next word is a farewell, and that must be
  // known now: MPI can't take back data that is on its way.
  if (std::ranges::any_of(intents, [](const Intent& each) { return each.time_limit > 0; })) {
    post(own);
    hear_from_all(false);
  }
  --failures_;
}

void Communicator::excuse() noexcept {
  if (size() == 1 || !ending_.empty()) return;
  ++turns_;
  ++failures_;
  ++unheard_;
  try {
    post({.failed = true});
  } catch (...) {  // NOLINT(bugprone-empty-catch): the group has ended, which its next use reports
  }
}

void Communicator::transfer(std::span<const mpi::Message> messages) {
  check(plugin_->transfer(membership_.channel, messages.data(), messages.size()));
  for (const mpi::Message& message : messages) bytes_sent_ += message.outgoing ? message.bytes : 0;
}

}  // namespace tg
