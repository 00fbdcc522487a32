/* Classifies the Fashion-MNIST test set with the file that `fashion_mnist --save FILE` wrote. It
 * knows nothing of the network, and needs no compiler. scripts/demo builds and runs it, or:
 *   cc -O2 classify.c idx.c console.c $(pkg-config --cflags --libs tg zlib) -lm */
#define _POSIX_C_SOURCE 200809L

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tg.h>

#include "console.h"
#include "idx.h"

enum { BATCH = 256 };

static void check(tg_error *error) {
  if (!error) return;
  fprintf(stderr, "error: %s\n", tg_error_message(error));
  exit(1);
}

/* How many of `count` images, from `first` on, the model gets right. */
static int64_t score(tg_device *device, tg_jit *model, const struct dataset *data, int64_t first,
                     int64_t count) {
  int32_t classes[BATCH];
  tg_tensor *output;
  check(tg_scope_begin());
  tg_tensor *images = tg_from_data(device, TG_UINT8, (int64_t[]){count, 1, IMAGE_SIDE, IMAGE_SIDE},
                                   4, data->images + first * IMAGE_BYTES, count * IMAGE_BYTES);
  check(tg_jit_call(model, &images, 1, &output, 1));
  check(tg_read(output, classes, count * sizeof *classes));
  check(tg_scope_end());
  int64_t correct = 0;
  for (int64_t i = 0; i < count; ++i) correct += classes[i] == data->labels[first + i];
  return correct;
}

static const char *llvm_is_mapped(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  if (!maps) return "unknown";
  char line[4096];
  bool found = false;
  while (fgets(line, sizeof line, maps)) {
    found = found || strstr(line, "libLLVM") || strstr(line, "libtg-llvm");
  }
  fclose(maps);
  return found ? "yes" : "no";
}

int main(int argc, char **argv) {
  if (argc < 2 || argc > 3 || argv[1][0] == '-') {
    fputs("Usage: classify FILE [DATA_DIR]\n", stderr);
    return 2;
  }
  struct dataset test = read_dataset(argc == 3 ? argv[2] : DEFAULT_DATA, "t10k");

  double start = seconds_now();
  check(tg_scope_begin());
  tg_device *device = tg_device_get(tg_context_new(NULL), NULL);
  /* trust=on runs the file's machine code: give it only for one that you'd run as a program. */
  tg_jit *model = tg_load(device, argv[1], "trust=on");
  int64_t correct = score(device, model, &test, 0, 1);
  double first_result = seconds_now();

  for (int64_t first = 1; first < test.count; first += BATCH) {
    int64_t left = test.count - first;
    correct += score(device, model, &test, first, left < BATCH ? left : BATCH);
  }
  struct stat file;
  if (stat(argv[1], &file) == 0) printf("file size: %lld bytes\n", (long long)file.st_size);
  printf("first result: %.2f ms, with loading\n", (first_result - start) * 1e3);
  printf("accuracy from the file: %.4f, %lld images in %.2f s\n",
         (double)correct / (double)test.count, (long long)test.count, seconds_now() - first_result);
  printf("LLVM in this process: %s\n", llvm_is_mapped());

  check(tg_scope_end());
  free_dataset(&test);
  return 0;
}
