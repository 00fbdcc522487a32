/* The example's command line. */
#ifndef CONSOLE_H
#define CONSOLE_H

#include <stdbool.h>
#include <stddef.h>

struct options {
  const char *model;
  const char *weights, *save, *saved, *file; /* each may be NULL */
  bool ids, vectors;
  char **sentences; /* those that are not in `file` */
  size_t count;
};

/* Exits after --help, and with status 2 after a mistake. */
struct options parse_options(int argc, char **argv);

#endif
