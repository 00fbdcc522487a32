#include "device/mpi/plugin.h"

#include <algorithm>
#include <cstdio>
#include <list>
#include <thread>
#include <vector>

#include "base/backoff.h"
#include "base/error.h"
#include "device/mpi/session.h"

namespace tg::mpi {

// It lasts until MPI ends: notices that nobody took would reach a later communicator that got the
// same number.
struct Channel {
  struct Posting {
    Notice notice;
    std::vector<MPI_Request> requests;
  };

  MPI_Comm communicator = MPI_COMM_NULL;
  int rank = 0;
  bool open = false;
  std::vector<bool> gone;  // by rank: its farewell has come
  std::list<Posting> postings;
  Channel* older = nullptr;
};

namespace {

constexpr int notice_tag = 1;
constexpr int data_tag = 2;
// MPI counts in ints.
constexpr int64_t longest_message = int64_t{1} << 30;

Channel* newest = nullptr;  // under an Access

template <class Body>
Failure attempt(const Body& body) noexcept {
  thread_local Reason reason;
  try {
    body();
    return nullptr;
  } catch (const std::exception& error) {
    const auto* own = dynamic_cast<const Error*>(&error);
    reason.code = own != nullptr ? own->code() : Code::Memory;
    std::snprintf(reason.text, sizeof reason.text, "%s", error.what());
    return &reason;
  }
}

bool are_done(std::vector<MPI_Request>& requests) {
  const Access access;
  int done = 0;
  check(
      MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE));
  return done != 0;
}

// A farewell is a notice of no bytes.
void send_to_all(Channel& channel, const Notice& notice, int bytes) {
  channel.postings.remove_if([](Channel::Posting& old) { return are_done(old.requests); });
  Channel::Posting& posting = channel.postings.emplace_back(Channel::Posting{notice, {}});
  for (int peer = 0; peer < std::ssize(channel.gone); ++peer) {
    if (peer == channel.rank) continue;
    check(MPI_Isend(&posting.notice, bytes, MPI_BYTE, peer, notice_tag, channel.communicator,
                    &posting.requests.emplace_back(MPI_REQUEST_NULL)));
  }
}

void say_farewell(Channel& channel) {
  if (std::exchange(channel.open, false)) send_to_all(channel, {}, 0);
}

Heard listen_to(Channel& channel, int peer, Notice& notice) {
  if (channel.gone[peer]) return Heard::Farewell;
  int arrived = 0;
  MPI_Status status;
  check(MPI_Iprobe(peer, notice_tag, channel.communicator, &arrived, &status));
  if (arrived == 0) return Heard::Nothing;
  int bytes = 0;
  check(MPI_Get_count(&status, MPI_BYTE, &bytes));
  check(MPI_Recv(&notice, sizeof notice, MPI_BYTE, peer, notice_tag, channel.communicator,
                 MPI_STATUS_IGNORE));
  channel.gone[peer] = bytes == 0;
  return bytes == 0 ? Heard::Farewell : Heard::Notice;
}

// MPI may end only once every message has been received. All the farewells go first, since a peer
// may be waiting on any of the channels.
void close_channels() {
  for (Channel* channel = newest; channel != nullptr; channel = channel->older) {
    say_farewell(*channel);
  }
  for (Channel* channel = newest; channel != nullptr; channel = channel->older) {
    const Backoff backoff;
    for (int peer = 0; peer < std::ssize(channel->gone); ++peer) {
      Notice unread;
      while (peer != channel->rank && listen_to(*channel, peer, unread) != Heard::Farewell) {
        backoff.pause();
      }
    }
    for (Channel::Posting& posting : channel->postings) {
      while (!are_done(posting.requests)) backoff.pause();
    }
    check(MPI_Comm_free(&channel->communicator));
  }
}

MPI_Comm communicator_numbered(int64_t number) {
  if (number == whole_job) return MPI_COMM_WORLD;
  MPI_Comm found = MPI_Comm_f2c(static_cast<MPI_Fint>(number));
  int between_groups = 0;
  if (found != MPI_Comm() && found != MPI_COMM_NULL) {
    check(MPI_Comm_test_inter(found, &between_groups));
    if (between_groups == 0) return found;
  }
  fail(Code::Argument, "communicator=", number, " is not the number of an intracommunicator");
}

void duplicate(const Application& application, Channel& channel) {
  std::vector<MPI_Request> request(1);
  {
    const Access access;
    MPI_Comm original = communicator_numbered(application.communicator);
    check(MPI_Comm_idup(original, &channel.communicator, request.data()));
  }
  for (const Backoff backoff; !are_done(request); backoff.pause()) {
    if (application.seconds > 0 && backoff.seconds() > application.seconds) {
      fail(Code::Io, "the other ranks did not join within the time limit");
    }
  }
}

Failure join(const Application* application, Membership* membership) {
  return attempt([&] {
    if (!start_session(application->initialises, close_channels)) return;
    // Kept even if the time runs out, since MPI may still write to it.
    auto* channel = new Channel;
    duplicate(*application, *channel);
    const Access access;
    check(MPI_Comm_set_errhandler(channel->communicator, MPI_ERRORS_RETURN));
    int size = 0;
    check(MPI_Comm_size(channel->communicator, &size));
    check(MPI_Comm_rank(channel->communicator, &channel->rank));
    channel->gone.resize(size);
    channel->open = true;
    channel->older = std::exchange(newest, channel);
    *membership = {channel, channel->rank, size};
  });
}

Failure post(Channel* channel, const Notice* notice) {
  return attempt([&] {
    const Access access;
    send_to_all(*channel, *notice, sizeof *notice);
  });
}

Failure poll(Channel* channel, int peer, Notice* notice, Heard* heard) {
  return attempt([&] {
    const Access access;
    *heard = listen_to(*channel, peer, *notice);
  });
}

void start(const Channel& channel, const Message& message, std::vector<MPI_Request>& requests) {
  const Access access;
  for (int64_t done = 0; done < message.bytes; done += longest_message) {
    std::byte* data = message.data + done;
    const auto bytes = static_cast<int>(std::min(message.bytes - done, longest_message));
    MPI_Request* request = &requests.emplace_back(MPI_REQUEST_NULL);
    MPI_Comm among = channel.communicator;
    check(message.outgoing
              ? MPI_Isend(data, bytes, MPI_BYTE, message.peer, data_tag, among, request)
              : MPI_Irecv(data, bytes, MPI_BYTE, message.peer, data_tag, among, request));
  }
}

Failure transfer(Channel* channel, const Message* messages, size_t count) {
  return attempt([&] {
    std::vector<MPI_Request> requests;
    for (size_t i = 0; i < count; ++i) start(*channel, messages[i], requests);
    // Data moves only while MPI is being called, so this never sleeps.
    while (!are_done(requests)) std::this_thread::yield();
  });
}

// If this thread may not call MPI, the farewell waits for MPI_Finalize.
void leave(Channel* channel) {
  attempt([&] {
    const Access access;
    say_farewell(*channel);
  });
}

bool is_any_open() {
  const Access access;
  const Channel* channel = newest;
  while (channel != nullptr && !channel->open) channel = channel->older;
  return channel != nullptr;
}

Failure finish() {
  bool in_use = true;
  attempt([&] { in_use = is_any_open(); });
  return in_use ? nullptr : attempt(end_session);
}

}  // namespace
}  // namespace tg::mpi

extern "C" [[gnu::visibility("default")]] const tg::mpi::Table tg_mpi_plugin = {
    tg::mpi::version,  tg::mpi::join,  tg::mpi::post,  tg::mpi::poll,
    tg::mpi::transfer, tg::mpi::leave, tg::mpi::finish};
