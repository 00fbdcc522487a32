// All that the core and the MPI plugin know of each other: one table of C functions that move bytes
// between ranks. No exception crosses it, and any thread may call it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/error.h"

namespace tg::mpi {

constexpr const char* file_name = "libtg-mpi.so";
constexpr const char* table_name = "tg_mpi_plugin";

// Raise this when the table changes.
constexpr uint64_t version = 1;

// A private duplicate of a communicator.
struct Channel;

constexpr int64_t whole_job = -1;

struct Application {
  bool initialises;      // it may initialise MPI, if the host has not
  int64_t communicator;  // as MPI_Comm_c2f gives it, or whole_job
  double seconds;        // to wait for the other ranks; 0 for no limit
};

struct Membership {
  Channel* channel = nullptr;  // stays null if MPI is not initialised and may not be
  int rank = 0;
  int size = 1;
};

// A message so short that MPI sends it without waiting for its receiver. Those from one rank arrive
// in order.
struct Notice {
  std::byte bytes[192];
};

enum class Heard : uint32_t { Nothing, Notice, Farewell };

struct Message {
  std::byte* data;
  int64_t bytes;
  int peer;
  bool outgoing;
};

struct Reason {
  Code code;
  char text[512];
};
// Null for success. Otherwise it lasts until the thread's next call.
using Failure = const Reason*;

extern "C" {
struct Table {
  uint64_t version;  // first in every version
  Failure (*join)(const Application* application, Membership* membership);
  // Sends it to every other rank, and returns at once.
  Failure (*post)(Channel* channel, const Notice* notice);
  // Takes that rank's next notice, if it has come.
  Failure (*poll)(Channel* channel, int peer, Notice* notice, Heard* heard);
  // Returns when all have gone or come. The peers must make the matching calls.
  Failure (*transfer)(Channel* channel, const Message* messages, size_t count);
  // Posts a farewell, unless it has. Finalising MPI does so too, whoever does it.
  void (*leave)(Channel* channel);
  // Finalises MPI, if the plugin initialised it and has left every channel.
  Failure (*finish)();
};
}

}  // namespace tg::mpi
