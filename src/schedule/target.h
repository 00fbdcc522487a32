// What the compiler knows about a processor. Tiles and blocks derive from these numbers.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace tg {

enum class Dialect : uint8_t { OpenCl, Cuda };

// A device that runs groups of threads. The defaults are modest enough for any card.
struct Gpu {
  Dialect dialect = Dialect::OpenCl;
  int architecture = 0;             // CUDA's compute capability, such as 90
  int units = 1;                    // multiprocessors, or compute units
  int most_threads = 256;           // in a group
  int64_t shared_bytes = 32 << 10;  // that a group may declare
  bool has_float64 = true;
  friend bool operator==(const Gpu&, const Gpu&) = default;
};

// By the device's number.
using Gpus = std::map<int, Gpu>;

// Lanes this far apart are loaded as whole vectors and shuffled, where others go one by one.
constexpr bool is_near_stride(int64_t elements) { return elements == -1 || elements == 2; }

struct Target {
  std::string triple;    // as LLVM spells them
  std::string cpu;       // a baseline, such as "x86-64-v3"
  std::string features;  // beyond the baseline, such as "+avx512bf16"
  int vector_bytes = 16;
  int vector_registers = 16;
  int64_t l1_bytes = 32 << 10;   // data cache of one core
  int64_t l2_bytes = 512 << 10;  // of one core
  std::optional<Gpu> gpu = {};   // if set, code generation reads nothing else
  friend bool operator==(const Target&, const Target&) = default;
};

}  // namespace tg
