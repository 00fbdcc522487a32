// A program that trains, saves, loads and replays, as steps that can each fail and be tried again.
#pragma once

#include <span>

#include "faults/world.h"

namespace tg::faults {

enum class Kind : uint8_t {
  Whole,    // if it fails, it has changed nothing
  InParts,  // a JIT's function runs plainly, so it may fail between two of that function's calls
  Spared,   // it gets no faults
};

struct Step {
  const char* name;
  // Runs in a scope, and allocates only through the library.
  tg_error* (*run)(World&);
  const char* path = nullptr;  // that it writes
  Kind kind = Kind::Whole;
};

std::span<const Step> scenario();

}  // namespace tg::faults
