#include "words.h"

#include <string.h>
#include <utf8proc.h>

enum kind { LETTER, DIGIT, SPACE, OTHER };

struct character {
  enum kind kind;
  size_t size;
};

/* A byte that is not UTF-8 counts as a sign. */
static struct character character_at(const char *text, const char *end) {
  int32_t code;
  utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)text, end - text, &code);
  if (size < 0) return (struct character){OTHER, 1};
  if ((code >= '\t' && code <= '\r') || code == 0x85) return (struct character){SPACE, size};
  switch (utf8proc_category_string(code)[0]) {
    case 'L': return (struct character){LETTER, size};
    case 'N': return (struct character){DIGIT, size};
    case 'Z': return (struct character){SPACE, size};
    default: return (struct character){OTHER, size};
  }
}

static size_t contraction_length(const char *text, const char *end) {
  static const char *const endings[] = {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"};
  for (size_t i = 0; i < sizeof endings / sizeof *endings; ++i) {
    size_t size = strlen(endings[i]);
    if (size <= (size_t)(end - text) && memcmp(text, endings[i], size) == 0) return size;
  }
  return 0;
}

size_t word_length(const char *text, const char *end) {
  size_t contraction = contraction_length(text, end);
  if (contraction > 0) return contraction;

  const char *next = *text == ' ' && text + 1 < end ? text + 1 : text;
  const enum kind kind = character_at(next, end).kind;
  const char *last = next;
  while (next < end && character_at(next, end).kind == kind) {
    last = next;
    next += character_at(next, end).size;
  }
  /* White space leaves its last character, so that the next word may begin with a space. */
  return (kind == SPACE && next < end && last > text ? last : next) - text;
}
