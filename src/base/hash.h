// Hashes that are the same in every process, so that nothing depends on an address.
#pragma once

#include <cstdint>
#include <string_view>

namespace tg {

inline uint64_t hash_mix(uint64_t seed, uint64_t value) {
  constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  uint64_t mixed = (seed ^ (value + golden_ratio)) * golden_ratio;
  mixed ^= mixed >> 32;
  mixed *= golden_ratio;
  return mixed ^ (mixed >> 29);
}

inline uint64_t hash_text(uint64_t seed, std::string_view text) {
  for (const char letter : text) seed = hash_mix(seed, static_cast<unsigned char>(letter));
  return seed;
}

}  // namespace tg
