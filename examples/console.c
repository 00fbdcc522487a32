#define _POSIX_C_SOURCE 200809L

#include "console.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { DEFAULT_EPOCHS = 2, BAR_WIDTH = 30 };

static const char usage[] =
    "Usage: fashion_mnist [--data DIR] [--epochs N] [--save FILE]\n"
    "Trains a small convolutional network on Fashion-MNIST and prints its test accuracy.\n"
    "  --data DIR   the four IDX files, gzipped or plain (" DEFAULT_DATA
    ")\n"
    "  --epochs N   passes over the training images (2)\n"
    "  --save FILE  save the trained classifier, with its machine code\n"
    "  --help       show this text\n";

__attribute__((noreturn)) static void refuse(const char *problem, const char *argument) {
  fprintf(stderr, "error: %s '%s'\n%s", problem, argument, usage);
  exit(2);
}

static int parse_epochs(const char *text) {
  char *end = NULL;
  long long epochs = strtoll(text, &end, 10);
  if (*end != '\0' || epochs < 1 || epochs >= INT_MAX) {
    refuse("--epochs takes a positive whole number, not", text);
  }
  return (int)epochs;
}

struct options parse_options(int argc, char **argv) {
  struct options options = {DEFAULT_DATA, DEFAULT_EPOCHS, NULL};
  for (int i = 1; i < argc; i += 2) {
    if (strcmp(argv[i], "--help") == 0) {
      fputs(usage, stdout);
      exit(0);
    }
    int is_data = strcmp(argv[i], "--data") == 0;
    int is_save = strcmp(argv[i], "--save") == 0;
    if (!is_data && !is_save && strcmp(argv[i], "--epochs") != 0) refuse("unknown option", argv[i]);
    if (i + 1 == argc) refuse("a value must follow", argv[i]);
    if (is_data) {
      options.data = argv[i + 1];
    } else if (is_save) {
      options.save = argv[i + 1];
    } else {
      options.epochs = parse_epochs(argv[i + 1]);
    }
  }
  return options;
}

void show_progress(int64_t done, int64_t total, double loss) {
  if (!isatty(STDOUT_FILENO)) return;
  fputs("\r\033[K", stdout);
  if (done < total) {
    putchar('[');
    for (int i = 0; i < BAR_WIDTH; ++i) putchar(i < done * BAR_WIDTH / total ? '#' : '.');
    printf("] %lld/%lld  loss %.4f", (long long)done, (long long)total, loss);
  }
  fflush(stdout);
}

double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double resident_mebibytes(void) {
  double pages = NAN;
  FILE *file = fopen("/proc/self/statm", "r");
  if (!file) return NAN;
  if (fscanf(file, "%*s %lf", &pages) != 1) pages = NAN;
  fclose(file);
  return pages * (double)sysconf(_SC_PAGESIZE) / (1 << 20);
}
