/* Usage: limits THREADS
 * Prints this machine's best float32 operations per second, and the bytes that it reads per second
 * from main memory. Compile it for the machine itself, with fused multiply-add allowed. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "clock.h"

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

#if defined(__aarch64__)
#define CHAINS 24 /* enough independent sums to fill every pipe, and all in registers */
#else
#define CHAINS 12
#endif

typedef float vector __attribute__((vector_size(VECTOR_BYTES)));

enum { MOST_THREADS = 1024, ROUNDS = 15, STEPS = 1 << 22 };
enum { MEMORY_BYTES = 1 << 30 }; /* far more than any cache */
enum { STREAMS = 4 };            /* one stream alone leaves the prefetchers short of work */

struct share {
  const vector* data;
  size_t vectors;
  vector result; /* so that the work is not optimised away */
};

static void* multiply(void* argument) {
  struct share* share = argument;
  const vector factor = share->data[0];
  vector sums[CHAINS];
  for (int i = 0; i < CHAINS; ++i) sums[i] = share->data[i];
  for (int step = 0; step < STEPS; ++step) {
#pragma GCC unroll 32
    for (int i = 0; i < CHAINS; ++i) sums[i] = sums[i] * factor + factor;
  }
  for (int i = 0; i < CHAINS; ++i) share->result += sums[i];
  return NULL;
}

static void* read_memory(void* argument) {
  struct share* share = argument;
  const size_t length = share->vectors / STREAMS;
  vector sums[STREAMS] = {0};
  for (size_t at = 0; at < length; ++at) {
#pragma GCC unroll 32
    for (int i = 0; i < STREAMS; ++i) sums[i] += share->data[i * length + at];
  }
  for (int i = 0; i < STREAMS; ++i) share->result += sums[i];
  return NULL;
}

static double best_seconds(void* (*work)(void*), struct share* shares, long count) {
  double best = 1e9;
  for (int round = 0; round < ROUNDS; ++round) {
    pthread_t threads[MOST_THREADS];
    const double start = now();
    for (long i = 0; i < count; ++i) {
      if (pthread_create(&threads[i], NULL, work, &shares[i]) != 0) exit(EXIT_FAILURE);
    }
    for (long i = 0; i < count; ++i) pthread_join(threads[i], NULL);
    const double taken = now() - start;
    if (taken < best) best = taken;
  }
  return best;
}

int main(int argc, char** argv) {
  const long threads = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
  if (threads < 1 || threads > MOST_THREADS) return EXIT_FAILURE;
  vector* memory = aligned_alloc(VECTOR_BYTES, MEMORY_BYTES);
  if (memory == NULL) return EXIT_FAILURE;
  memset(memory, 0x3e, MEMORY_BYTES); /* each float is about 0.19, so the sums converge */

  static struct share shares[MOST_THREADS];
  const size_t vectors = MEMORY_BYTES / sizeof(vector) / threads;
  for (long i = 0; i < threads; ++i) shares[i] = (struct share){memory + i * vectors, vectors, {0}};
  const double operations = 2.0 * STEPS * CHAINS * VECTOR_BYTES / sizeof(float) * (double)threads;
  printf("%g\n", operations / best_seconds(multiply, shares, threads));
  printf("%g\n", MEMORY_BYTES / best_seconds(read_memory, shares, threads));
  free(memory);
  return EXIT_SUCCESS;
}
