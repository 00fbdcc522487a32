/* BERT's tokenizer: words, cut into the longest pieces that the vocabulary has. */
#ifndef WORDPIECE_H
#define WORDPIECE_H

#include <stdbool.h>

#include "../support/vocabulary.h"

enum special { PADDING, UNKNOWN, START, SEPARATOR, MASK, SPECIALS };

struct tokenizer {
  struct vocabulary vocabulary;
  int32_t special[SPECIALS];
  bool lower_case, strip_accents;
};

/* Reads vocab.txt from the folder, and tokenizer_config.json if it is there. */
struct tokenizer read_tokenizer(const char *folder);
/* The tokens of UTF-8 text, from START to SEPARATOR, in an array to free. NULL for other bytes. */
int32_t *encode(const struct tokenizer *tokenizer, const char *text, size_t *count);
void free_tokenizer(struct tokenizer *tokenizer);

#endif
