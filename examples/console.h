/* The example's command line, and what it shows while it runs. */
#ifndef CONSOLE_H
#define CONSOLE_H

#include <stdint.h>

#define DEFAULT_DATA "/usr/share/datasets/fashion-mnist"

struct options {
  const char *data;
  int epochs;
  const char *save; /* or NULL */
};

/* Exits after --help, and with status 2 after a mistake. */
struct options parse_options(int argc, char **argv);
/* Draws a bar if stdout is a terminal, and wipes it when `done` reaches `total`. */
void show_progress(int64_t done, int64_t total, double loss);
double seconds_now(void);
/* The memory that this process holds, or NaN if the system does not say. */
double resident_mebibytes(void);

#endif
