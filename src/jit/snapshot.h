// All that a JIT is without its function: what a file holds of it.
#pragma once

#include "jit/replay.h"
#include "jit/state.h"

namespace tg {

struct SavedCapture {
  Recording recording;
  StoredCode code = {};
  std::shared_ptr<Replay> replay = nullptr;  // unless it comes from a file
};

struct Snapshot {
  ContextPtr context;
  Names input_names;  // empty for a function of arrays
  bool strict = false;
  ReplayOptions options;
  std::vector<SavedCapture> captures;  // the one used last is first
  State state;
  SlotPtr random;  // null if it draws from the context's stream, or not at all
};

// The names, or for a function of arrays "input_0", "input_1" and so on.
Names names_or_numbers(const Names& names, const char* prefix, size_t count);

}  // namespace tg
