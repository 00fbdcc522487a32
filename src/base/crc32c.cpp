#include "base/crc32c.h"

#include <array>
#include <cstring>

namespace tg {
namespace {

constexpr std::array<uint32_t, 256> remainders = [] {
  constexpr uint32_t reversed_polynomial = 0x82f63b78;
  std::array<uint32_t, 256> table = {};
  for (uint32_t byte = 0; byte < table.size(); ++byte) {
    uint32_t rest = byte;
    for (int bit = 0; bit < 8; ++bit) rest = rest >> 1 ^ (rest % 2 != 0 ? reversed_polynomial : 0);
    table[byte] = rest;
  }
  return table;
}();

#if defined(__x86_64__)
// Takes the whole words off the front of `bytes`, some twenty times as fast as the table.
[[gnu::target("sse4.2")]] uint32_t add_words(uint32_t state, std::span<const std::byte>& bytes) {
  const size_t whole = bytes.size() - bytes.size() % sizeof(uint64_t);
  uint64_t wide = state;
  for (const std::byte *at = bytes.data(), *end = at + whole; at != end; at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    wide = __builtin_ia32_crc32di(wide, word);
  }
  bytes = bytes.subspan(whole);
  return static_cast<uint32_t>(wide);
}
#endif

}  // namespace

uint32_t crc32c(std::span<const std::byte> bytes, uint32_t before) {
  uint32_t state = ~before;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("sse4.2")) state = add_words(state, bytes);
#endif
  for (const std::byte byte : bytes) {
    state = state >> 8 ^ remainders[(state ^ static_cast<uint32_t>(byte)) % remainders.size()];
  }
  return ~state;
}

}  // namespace tg
