// What the compiler knows about a processor. Tiles and blocks derive from these numbers.
#pragma once

#include <cstdint>
#include <string>

namespace tg {

struct Target {
  std::string triple;    // as LLVM spells them
  std::string cpu;       // a baseline, such as "x86-64-v3"
  std::string features;  // beyond the baseline, such as "+avx512bf16"
  int vector_bytes = 16;
  int vector_registers = 16;
  int64_t l1_bytes = 32 << 10;   // data cache of one core
  int64_t l2_bytes = 512 << 10;  // of one core
  friend bool operator==(const Target&, const Target&) = default;
};

}  // namespace tg
