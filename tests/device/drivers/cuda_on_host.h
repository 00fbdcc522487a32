// Included before the CUDA source that libtg renders, it makes that source run on the CPU. A
// group's threads are fibres. Each runs as far as it can before the next starts, so a missing
// barrier shows. It includes few headers, since it is compiled with every kernel.
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#define __global__
#define __launch_bounds__(threads)
#define __shared__ static
#define fmaf __builtin_fmaf
#define fma __builtin_fma
#define sqrtf __builtin_sqrtf
#define sqrt __builtin_sqrt
#define floorf __builtin_floorf
#define floor __builtin_floor
#define MATRIX_PRODUCT(type, c0, c1, c2, c3, a0, a1, a2, a3, b0, b1) \
  matrix_product(type[0] == 'b', {{&c0, &c1, &c2, &c3}, {a0, a1, a2, a3}, {b0, b1}})

namespace {

constexpr unsigned warp_size = 32;
constexpr unsigned most_threads = 1024;
constexpr size_t stack_bytes = 128 << 10;

struct {
  unsigned x;
} threadIdx, blockIdx, blockDim;

struct Meeting {
  unsigned arrived;
  unsigned held;  // how many times so far
};

struct Fragments {
  float* sums[4];
  unsigned a[4];
  unsigned b[2];
};

// Switching by swapcontext would make a system call each time.
using Resumption = void* [5];

struct {
  pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  void (*call)() = nullptr;
  Resumption scheduler = {};
  Resumption fibres[most_threads] = {};
  bool finished[most_threads] = {};
  unsigned long events = 0;
  Meeting group = {};
  Meeting warps[most_threads / warp_size] = {};
  unsigned long long offered[most_threads] = {};
  Fragments fragments[most_threads] = {};
} machine;

[[gnu::noinline, noreturn]] void resume(void** where) { __builtin_longjmp(where, 1); }

[[gnu::noinline]] void switch_fibre(void** from, void** to) {
  if (__builtin_setjmp(from) == 0) resume(to);
}

void yield() { switch_fibre(machine.fibres[threadIdx.x], machine.scheduler); }

void meet(Meeting& meeting, unsigned threads) {
  ++machine.events;
  const unsigned held = meeting.held;
  if (++meeting.arrived == threads) meeting = {0, held + 1};
  while (meeting.held == held) yield();
}

void meet_warp() { meet(machine.warps[threadIdx.x / warp_size], warp_size); }

void fibre() {
  for (;;) {
    yield();
    machine.call();
    machine.finished[threadIdx.x] = true;
    ++machine.events;
  }
}

[[gnu::noinline]] void start_fibre(char* stack) {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {stack, 0, stack_bytes};
  makecontext(&context, fibre, 0);
  if (__builtin_setjmp(machine.scheduler) == 0) setcontext(&context);
}

void run_group() {
  for (unsigned i = 0; i < blockDim.x; ++i) machine.finished[i] = false;
  for (bool busy = true; busy;) {
    busy = false;
    const unsigned long before = machine.events;
    for (unsigned i = 0; i < blockDim.x; ++i) {
      threadIdx.x = blockIdx.x % 2 == 0 ? i : blockDim.x - 1 - i;
      if (machine.finished[threadIdx.x]) continue;
      switch_fibre(machine.scheduler, machine.fibres[threadIdx.x]);
      busy |= !machine.finished[threadIdx.x];
    }
    if (machine.events != before) continue;
    fputs("some threads wait for others that will never come\n", stderr);
    abort();
  }
}

template <class To, class From>
To same_bits(From value) {
  To result;
  __builtin_memcpy(&result, &value, sizeof result);
  return result;
}

inline float __int_as_float(int bits) { return same_bits<float>(bits); }
inline int __float_as_int(float value) { return same_bits<int>(value); }
inline double __longlong_as_double(long long bits) { return same_bits<double>(bits); }
inline long long __double_as_longlong(double value) { return same_bits<long long>(value); }

// The empty statement keeps the product from being fused with a sum.
template <class Float>
Float product(Float a, Float b) {
  Float result = a * b;
  asm("" : "+m"(result));
  return result;
}
inline float __fmul_rn(float a, float b) { return product(a, b); }
inline double __dmul_rn(double a, double b) { return product(a, b); }

inline void __syncthreads() { meet(machine.group, blockDim.x); }

template <class T>
T __shfl_xor_sync(unsigned /*threads*/, T value, unsigned bits) {
  __builtin_memcpy(&machine.offered[threadIdx.x], &value, sizeof value);
  meet_warp();
  value = same_bits<T>(machine.offered[threadIdx.x ^ bits % warp_size]);
  meet_warp();
  return value;
}

inline float element(bool brain, const unsigned* words, unsigned index) {
  const unsigned bits = words[index / 2] >> (index % 2 * 16) & 0xffff;
  if (brain) return same_bits<float>(bits << 16);
  const unsigned moved = (bits & 0x7fff) << 13;
  const float size = (bits & 0x7c00) == 0x7c00 ? same_bits<float>(moved | 0x7f800000)
                                               : same_bits<float>(moved) * 0x1p112F;
  return bits >> 15 != 0 ? -size : size;
}

// mma.m16n8k16, with each element placed by the formulas of the PTX manual.
inline void matrix_product(bool brain, const Fragments& own) {
  machine.fragments[threadIdx.x] = own;
  meet_warp();
  if (threadIdx.x % warp_size == 0) {
    const Fragments* warp = &machine.fragments[threadIdx.x];
    float a[16][16];
    float b[16][8];
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      const unsigned group = lane >> 2;
      for (unsigned i = 0; i < 8; ++i) {
        const unsigned k = lane % 4 * 2 + (i & 1);
        const bool upper = i < 2 || (i >= 4 && i < 6);
        a[upper ? group : group + 8][i < 4 ? k : k + 8] = element(brain, warp[lane].a, i);
        if (i < 4) b[i < 2 ? k : k + 8][group] = element(brain, warp[lane].b, i);
      }
    }
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      for (unsigned i = 0; i < 4; ++i) {
        const unsigned row = (lane >> 2) + (i < 2 ? 0 : 8);
        const unsigned column = lane % 4 * 2 + (i & 1);
        for (unsigned k = 0; k < 16; ++k) *warp[lane].sums[i] += a[row][k] * b[k][column];
      }
    }
  }
  meet_warp();
}

// Braces evaluate their arguments in order, which a plain call does not.
template <class... Parameters>
struct Call {
  Call(void (*kernel)(Parameters...), Parameters... parameters) { kernel(parameters...); }
};

// `parameters` are as for cuLaunchKernel.
template <class... Parameters>
void emulate(void (*kernel)(Parameters...), void** parameters, unsigned groups, unsigned threads) {
  static void (*running)(Parameters...);
  static void** given;
  pthread_mutex_lock(&machine.lock);
  running = kernel;
  given = parameters;
  machine.call = [] {
    [[maybe_unused]] void** next = given;
    Call<Parameters...>{running, *static_cast<Parameters*>(*next++)...};
  };
  blockDim.x = threads;
  char* stacks = static_cast<char*>(malloc(threads * stack_bytes));
  for (threadIdx.x = 0; threadIdx.x < threads; ++threadIdx.x) {
    start_fibre(stacks + threadIdx.x * stack_bytes);
  }
  for (blockIdx.x = 0; blockIdx.x < groups; ++blockIdx.x) run_group();
  free(stacks);
  pthread_mutex_unlock(&machine.lock);
}

}  // namespace
