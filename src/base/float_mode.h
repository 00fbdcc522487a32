// A host may have changed how its thread rounds, flushes subnormal numbers or traps.
#pragma once

#include <cfenv>
#include <cstdint>

namespace tg {

// Much quicker than asking <cfenv>, which matters on every call.
inline bool has_default_float_mode() {
#if defined(__x86_64__)
  constexpr uint32_t raised_flags = 0x3f;
  constexpr uint32_t default_sse = 0x1f80;
  constexpr uint16_t default_x87 = 0x37f;  // by which the C library rounds decimal numbers
  uint32_t sse = 0;
  uint16_t x87 = 0;
  asm volatile("stmxcsr %0; fnstcw %1" : "=m"(sse), "=m"(x87));
  return (sse & ~raised_flags) == default_sse && x87 == default_x87;
#elif defined(__aarch64__)
  uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  return control == 0;
#else
  return false;
#endif
}

class HostFloatMode {
 public:
  void set_aside() {
    differs_ = !has_default_float_mode();
    if (!differs_) return;
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  void put_back() const {
    if (differs_) std::fesetenv(&saved_);
  }

 private:
  bool differs_ = false;
  std::fenv_t saved_ = {};
};

}  // namespace tg
