#include "device/cpu/host.h"

#include <unistd.h>

#include <charconv>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "base/error.h"
#include "base/system_file.h"

namespace tg {
namespace {

#if defined(__x86_64__)

struct Registers {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

// All zeros for a leaf that the processor lacks.
Registers cpuid(unsigned leaf) {
  Registers result;
  __get_cpuid_count(leaf, 0, &result.eax, &result.ebx, &result.ecx, &result.edx);
  return result;
}

// The register sets that the operating system preserves, and that may therefore be used.
unsigned preserved_registers() {
  unsigned low = 0;
  unsigned high = 0;
  asm volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
}

bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

// The levels are those of the x86-64 psABI. Each includes the one before.
int x86_level() {
  constexpr unsigned avx_registers = 0x06;
  constexpr unsigned avx512_registers = 0xe0;
  const unsigned basic = cpuid(1).ecx;
  const unsigned structured = cpuid(7).ebx;
  const unsigned extended = cpuid(0x80000001).ecx;

  if (!has_all(basic,
               bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_CMPXCHG16B) ||
      !has_all(extended, bit_LAHF_LM)) {
    return 1;
  }
  if (!has_all(basic, bit_AVX | bit_FMA | bit_F16C | bit_MOVBE | bit_OSXSAVE) ||
      !has_all(structured, bit_AVX2 | bit_BMI | bit_BMI2) || !has_all(extended, bit_LZCNT) ||
      !has_all(preserved_registers(), avx_registers)) {
    return 2;
  }
  if (!has_all(structured,
               bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL) ||
      !has_all(preserved_registers(), avx512_registers)) {
    return 3;
  }
  return 4;
}

void describe_instructions(Target& target) {
  const int level = x86_level();
  target.triple = "x86_64-unknown-linux-gnu";
  target.cpu = level == 1 ? "x86-64" : concat("x86-64-v", level);
  target.vector_bytes = level == 4 ? 64 : level == 3 ? 32 : 16;
  target.vector_registers = level == 4 ? 32 : 16;
}

#elif defined(__aarch64__)

void describe_instructions(Target& target) {
  target.triple = "aarch64-unknown-linux-gnu";
  target.cpu = "generic";
  target.features = "+neon";
  target.vector_bytes = 16;
  target.vector_registers = 32;
}

#else
#error "libtg generates code for x86-64 and AArch64 only"
#endif

// The kernel's figure for a data cache, or 0. It lists a core's few caches in no fixed order.
int64_t listed_cache_bytes(int level) {
  constexpr int most_caches = 8;
  for (int index = 0; index < most_caches; ++index) {
    const std::string folder = concat("/sys/devices/system/cpu/cpu0/cache/index", index);
    if (read_system_file(folder + "/level") != concat(level, '\n')) continue;
    if (read_system_file(folder + "/type") == "Instruction\n") continue;
    const std::string size = read_system_file(folder + "/size");
    int32_t kibibytes = 0;
    std::from_chars(size.data(), size.data() + size.size(), kibibytes);
    return size.ends_with("K\n") ? int64_t{kibibytes} << 10 : 0;
  }
  return 0;
}

// Virtual machines report zeros, and sometimes nonsense: a size counts only within [min, max].
int64_t cache_bytes(int level, int64_t min, int64_t max, int64_t fallback) {
  int64_t size = listed_cache_bytes(level);
#ifdef _SC_LEVEL2_CACHE_SIZE
  if (size == 0) size = sysconf(level == 1 ? _SC_LEVEL1_DCACHE_SIZE : _SC_LEVEL2_CACHE_SIZE);
#endif
  return size >= min && size <= max ? size : fallback;
}

Target describe_host() {
  Target target;
  describe_instructions(target);
  target.l1_bytes = cache_bytes(1, 16 << 10, 256 << 10, target.l1_bytes);
  // Anything larger is shared by a cluster of cores.
  target.l2_bytes = cache_bytes(2, 128 << 10, 4 << 20, target.l2_bytes);
  return target;
}

}  // namespace

Target host_target() {
  // Never destroyed, since a host's threads may outlive static objects.
  static const Target* const target = new Target(describe_host());
  return *target;
}

}  // namespace tg
