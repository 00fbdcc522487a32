/* The example's command line. */
#ifndef CONSOLE_H
#define CONSOLE_H

#include <stdbool.h>

struct options {
  const char *model, *saved;         /* one of these is NULL */
  const char *labels, *train, *save; /* each may be NULL */
  int top, stages, epochs;
  bool logits;
  char **pictures; /* up to a NULL */
};

/* Exits after --help, and with status 2 after a mistake. */
struct options parse_options(int argc, char **argv);

#endif
