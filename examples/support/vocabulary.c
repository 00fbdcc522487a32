#include "vocabulary.h"

#include <stdlib.h>
#include <string.h>

#include "support.h"

static int compare_tokens(const void *left, const void *right) {
  const struct piece *a = left, *b = right;
  return (a->token > b->token) - (a->token < b->token);
}

static int compare_bytes(const void *left, const void *right) {
  const struct piece *a = left, *b = right;
  if (a->size != b->size) return a->size < b->size ? -1 : 1;
  return memcmp(a->bytes, b->bytes, a->size);
}

struct vocabulary new_vocabulary(struct piece *pieces, size_t count) {
  qsort(pieces, count, sizeof *pieces, compare_tokens);
  for (size_t i = 0; i < count; ++i) {
    if (pieces[i].token != (int32_t)i) fail("the vocabulary needs exactly one token %zu", i);
  }
  struct piece *sorted =
      memcpy(resize(NULL, count, sizeof *pieces), pieces, count * sizeof *pieces);
  qsort(sorted, count, sizeof *sorted, compare_bytes);
  return (struct vocabulary){count, pieces, sorted};
}

int32_t find_token(const struct vocabulary *vocabulary, const char *bytes, size_t size) {
  struct piece wanted = {(char *)bytes, size, NO_TOKEN};
  const struct piece *found =
      bsearch(&wanted, vocabulary->sorted, vocabulary->count, sizeof wanted, compare_bytes);
  return found ? found->token : NO_TOKEN;
}

void free_vocabulary(struct vocabulary *vocabulary) {
  for (size_t i = 0; i < vocabulary->count; ++i) free(vocabulary->pieces[i].bytes);
  free(vocabulary->pieces);
  free(vocabulary->sorted);
}
