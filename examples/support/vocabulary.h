/* A tokenizer's pieces of text, by their numbers and by their bytes. */
#ifndef VOCABULARY_H
#define VOCABULARY_H

#include <stddef.h>
#include <stdint.h>

enum { NO_TOKEN = -1 };

struct piece {
  char *bytes;
  size_t size;
  int32_t token;
};

struct vocabulary {
  size_t count;
  struct piece *pieces; /* by token */
  struct piece *sorted; /* by bytes */
};

/* Takes over the pieces and their bytes. Their tokens must be 0 to count - 1, in any order. */
struct vocabulary new_vocabulary(struct piece *pieces, size_t count);
/* The token with these bytes, or NO_TOKEN. */
int32_t find_token(const struct vocabulary *vocabulary, const char *bytes, size_t size);
void free_vocabulary(struct vocabulary *vocabulary);

#endif
