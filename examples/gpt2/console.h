/* The example's command line, and its output. */
#ifndef CONSOLE_H
#define CONSOLE_H

#include <tg.h>

#include "../support/vocabulary.h"

struct options {
  const char *model;
  const char *prompt; /* or NULL, if the text is in `file` */
  const char *file;
  bool perplexity, ids;
  tg_dtype weights;
  int tokens, top_k, seed;
  double temperature;
};

/* Exits after --help, and with status 2 after a mistake. */
struct options parse_options(int argc, char **argv);

/* Prints tokens as they come, as numbers or as text. A token may end within a character, whose
 * bytes then wait for the next. Those that turn out to be no character are printed as U+FFFD. */
struct printer {
  const struct vocabulary *vocabulary;
  bool ids, started;
  uint8_t waiting[4];
  int waiting_count;
};
void print_token(struct printer *printer, int32_t token);
void finish_printing(struct printer *printer);

#endif
