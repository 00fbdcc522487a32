// What the mock NVRTC exports for each kernel, and the mock driver runs.
#pragma once

struct HostKernel {
  unsigned parameters;
  const bool* is_pointer;
  void (*launch)(void** parameters, unsigned groups, unsigned threads);
};

template <class T>
constexpr bool is_pointer = false;
template <class T>
constexpr bool is_pointer<T*> = true;

template <class Kernel>
struct Signature;

template <class... Parameters>
struct Signature<void(Parameters...)> {
  static_assert(((sizeof(Parameters) == sizeof(long long)) && ...));
  static constexpr unsigned count = sizeof...(Parameters);
  static constexpr bool pointers[] = {is_pointer<Parameters>..., false};
};

// `emulate` is from cuda_on_host.h.
#define EXPORT_KERNEL(name)                                                  \
  extern "C" const HostKernel host_##name = {                                \
      Signature<decltype(name)>::count, Signature<decltype(name)>::pointers, \
      [](void** parameters, unsigned groups, unsigned threads) {             \
        emulate(name, parameters, groups, threads);                          \
      }};
