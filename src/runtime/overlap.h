// Finds the stretches of memory that overlap another, without comparing every pair.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace tg {

struct Stretch {
  Stretch(const void* start, int64_t bytes, size_t of)
      : begin(reinterpret_cast<uintptr_t>(start)), end(begin + bytes), owner(of) {}

  uintptr_t begin;
  uintptr_t end;
  size_t owner;  // the caller's number for it
  bool shared = false;
};

// Sorts them by `begin`, and sets `shared`.
inline void find_overlaps(std::span<Stretch> stretches) {
  std::ranges::sort(stretches, {}, &Stretch::begin);
  Stretch* furthest = nullptr;
  for (Stretch& next : stretches) {
    if (next.begin == next.end) continue;
    if (furthest != nullptr && next.begin < furthest->end) furthest->shared = next.shared = true;
    if (furthest == nullptr || next.end > furthest->end) furthest = &next;
  }
}

}  // namespace tg
