/* GPT-2's byte-level byte-pair encoding. */
#ifndef TOKENIZER_H
#define TOKENIZER_H

#include "../support/vocabulary.h"

struct tokenizer {
  struct vocabulary vocabulary;
  struct merge *merges; /* sorted by their pairs */
  size_t merge_count;
  int32_t end_of_text; /* or NO_TOKEN */
};

/* Reads vocab.json and merges.txt from the folder, or without them tokenizer.json. */
struct tokenizer read_tokenizer(const char *folder);
/* The tokens of any bytes, in an array to free that has room for at least one. */
int32_t *encode(const struct tokenizer *tokenizer, const char *text, size_t size, size_t *count);
void free_tokenizer(struct tokenizer *tokenizer);

#endif
