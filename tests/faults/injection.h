// Makes one of the library's allocations or calls to the system fail. The program replaces operator
// new and is linked with --wrap, so the library itself has no hooks.
#pragma once

#include <cstdint>
#include <vector>

namespace tg::faults {

// Memory is the heap, mappings and threads. Io is files, folders and streams.
enum class Resource : uint8_t { Memory, Io };

enum class Manner : uint8_t {
  Once,
  FromThenOn,   // so that cleaning up and reporting fail too
  Interrupted,  // EINTR, which is no reason to give up
  Short,        // a read or write moves only half of its bytes
};

// A call that can fail.
struct Chance {
  Resource resource;
  const char* function;
  uint64_t site;     // tells apart the places, and most of the paths, that it is called from
  bool may_be_cut;   // it can be Interrupted
  bool moves_bytes;  // it can be Short
};

struct Fault {
  Resource resource;
  int64_t index;  // among the chances for that resource
  Manner manner;
};

struct Outcome {
  bool struck = false;
  bool removal_failed = false;  // so that a file had to stay behind
};

// Until `stop`, either lists this thread's chances, or injects a fault at one of them.
void start_listing(std::vector<Chance>& chances);
void start_injecting(const Fault& fault);
Outcome stop();

// For a stream's callback: whether it is to fail now.
bool stream_fails();

// What the process holds.
struct Holdings {
  int64_t blocks = 0;
  int64_t mapped_bytes = 0;
  int64_t descriptors = 0;
  int64_t threads = 0;
  friend bool operator==(const Holdings&, const Holdings&) = default;
};
Holdings holdings();

}  // namespace tg::faults
