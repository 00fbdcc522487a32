#include "device/cpu/host.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "base/error.h"
#include "base/system_file.h"

namespace tg {
namespace {

struct Level {
  std::string_view name;
  std::string_view triple;
  std::string_view cpu;
  std::string_view features;
  int vector_bytes;
  int vector_registers;
};

// Each includes the earlier ones of its triple.
constexpr Level levels[] = {
    {"x86-64", "x86_64-unknown-linux-gnu", "x86-64", "", 16, 16},
    {"x86-64-v2", "x86_64-unknown-linux-gnu", "x86-64-v2", "", 16, 16},
    {"x86-64-v3", "x86_64-unknown-linux-gnu", "x86-64-v3", "", 32, 16},
    {"x86-64-v4", "x86_64-unknown-linux-gnu", "x86-64-v4", "", 64, 32},
    {"aarch64", "aarch64-unknown-linux-gnu", "generic", "+neon", 16, 32},
};

void describe_instructions(Target& target, const Level& level) {
  target.triple = level.triple;
  target.cpu = level.cpu;
  target.features = level.features;
  target.vector_bytes = level.vector_bytes;
  target.vector_registers = level.vector_registers;
}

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

size_t own_level() { return x86_level() - 1; }

#elif defined(__aarch64__)

size_t own_level() { return std::size(levels) - 1; }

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
  describe_instructions(target, levels[own_level()]);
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

std::vector<std::string> cpu_levels() {
  std::vector<std::string> names;
  for (const Level& level : levels) names.emplace_back(level.name);
  return names;
}

std::vector<std::string> runnable_levels() {
  static const size_t own = own_level();
  std::vector<std::string> names;
  for (size_t i = own + 1; i-- > 0;) {
    if (levels[i].triple == levels[own].triple) names.emplace_back(levels[i].name);
  }
  return names;
}

std::string host_level() { return runnable_levels().front(); }

Target target_for(const std::string& level) {
  const Level* found = std::ranges::find(levels, level, &Level::name);
  if (found == std::end(levels)) {
    fail(Code::Argument, "unknown processor \"", level, "\": the choices are ", join(cpu_levels()));
  }
  Target target = host_target();
  describe_instructions(target, *found);
  return target;
}

}  // namespace tg
