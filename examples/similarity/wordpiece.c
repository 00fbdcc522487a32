#include "wordpiece.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "../support/support.h"

/* A longer word is UNKNOWN, as it was when BERT was trained. */
enum { LONGEST_WORD = 100, UTF8_BYTES = 4 };
static const char *const special_names[SPECIALS] = {"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"};

struct tokenizer read_tokenizer(const char *folder) {
  char path[PATH_SIZE];
  size_t count;
  char *text = read_file(join(path, folder, "vocab.txt"), NULL);
  char **lines = split_lines(text, &count);
  struct piece *pieces = resize(NULL, count, sizeof *pieces);
  for (size_t i = 0; i < count; ++i) {
    size_t size = strlen(lines[i]);
    pieces[i] = (struct piece){memcpy(resize(NULL, size, 1), lines[i], size), size, (int32_t)i};
  }
  free(lines);
  free(text);

  struct tokenizer t = {.vocabulary = new_vocabulary(pieces, count)};
  for (int i = 0; i < SPECIALS; ++i) {
    t.special[i] = find_token(&t.vocabulary, special_names[i], strlen(special_names[i]));
    if (t.special[i] == NO_TOKEN) fail("%s lacks the token %s", path, special_names[i]);
  }
  const char *settings = "tokenizer_config.json";
  cJSON *config = exists(folder, settings) ? read_json(folder, settings) : NULL;
  t.lower_case = json_flag(config, "do_lower_case", true);
  t.strip_accents = json_flag(config, "strip_accents", t.lower_case);
  cJSON_Delete(config);
  return t;
}

static bool is_space(int32_t c) {
  return c == '\t' || c == '\n' || c == '\r' || utf8proc_category_string(c)[0] == 'Z';
}

static bool is_dropped(const struct tokenizer *t, int32_t c) {
  utf8proc_category_t category = utf8proc_category(c);
  return c == 0xFFFD || category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF ||
         category == UTF8PROC_CATEGORY_CO || (t->strip_accents && category == UTF8PROC_CATEGORY_MN);
}

/* Punctuation and Chinese characters are words by themselves. */
static bool stands_alone(int32_t c) {
  static const int32_t chinese[][2] = {{0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},
                                       {0x20000, 0x2A6DF}, {0x2A700, 0x2CEAF}, {0x2F800, 0x2FA1F}};
  for (size_t i = 0; i < sizeof chinese / sizeof *chinese; ++i) {
    if (c >= chinese[i][0] && c <= chinese[i][1]) return true;
  }
  return c < 0x80 ? ispunct(c) : utf8proc_category_string(c)[0] == 'P';
}

struct encoder {
  const struct tokenizer *tokenizer;
  int32_t *tokens;
  size_t count, room;
  char word[LONGEST_WORD * UTF8_BYTES];
  size_t bytes, characters; /* of the word so far */
};

static void add_token(struct encoder *e, int32_t token) {
  if (e->count == e->room) {
    e->room = 2 * e->room + 1;
    e->tokens = resize(e->tokens, e->room, sizeof *e->tokens);
  }
  e->tokens[e->count++] = token;
}

/* Adds the longest piece that begins at `start`, and returns its size, or 0 if there is none. */
static size_t add_piece(struct encoder *e, size_t start) {
  char piece[2 + sizeof e->word] = "##"; /* which marks one that continues a word */
  const size_t mark = start == 0 ? 0 : 2;
  memcpy(piece + mark, e->word + start, e->bytes - start);
  for (size_t size = e->bytes - start; size > 0; --size) {
    int32_t token = find_token(&e->tokenizer->vocabulary, piece, mark + size);
    if (token == NO_TOKEN) continue;
    add_token(e, token);
    return size;
  }
  return 0;
}

static void end_word(struct encoder *e) {
  const size_t before = e->count;
  for (size_t start = 0, size; start < e->bytes; start += size) {
    size = e->characters <= LONGEST_WORD ? add_piece(e, start) : 0;
    if (size > 0) continue;
    e->count = before;
    add_token(e, e->tokenizer->special[UNKNOWN]);
    break;
  }
  e->bytes = e->characters = 0;
}

static void add_character(struct encoder *e, int32_t c) {
  if (is_space(c)) {
    end_word(e);
  } else if (!is_dropped(e->tokenizer, c)) {
    if (e->tokenizer->lower_case) c = utf8proc_tolower(c);
    if (stands_alone(c)) end_word(e);
    if (++e->characters <= LONGEST_WORD) {
      e->bytes += utf8proc_encode_char(c, (uint8_t *)e->word + e->bytes);
    }
    if (stands_alone(c)) end_word(e);
  }
}

static int special_at(const char *text) {
  for (int i = 0; i < SPECIALS; ++i) {
    if (strncmp(text, special_names[i], strlen(special_names[i])) == 0) return i;
  }
  return SPECIALS;
}

int32_t *encode(const struct tokenizer *tokenizer, const char *text, size_t *count) {
  /* Decomposing makes each accent a character of its own, which can be dropped. */
  uint8_t *valid = NULL;
  int form = UTF8PROC_NULLTERM | (tokenizer->strip_accents ? UTF8PROC_DECOMPOSE : 0);
  if (utf8proc_map((const uint8_t *)text, 0, &valid, form) < 0) return NULL;

  struct encoder e = {.tokenizer = tokenizer};
  add_token(&e, tokenizer->special[START]);
  for (const uint8_t *next = valid; *next;) {
    const int special = special_at((const char *)next);
    if (special < SPECIALS) {
      end_word(&e);
      add_token(&e, tokenizer->special[special]);
      next += strlen(special_names[special]);
    } else {
      int32_t character;
      next += utf8proc_iterate(next, -1, &character);
      add_character(&e, character);
    }
  }
  end_word(&e);
  add_token(&e, tokenizer->special[SEPARATOR]);
  free(valid);
  *count = e.count;
  return e.tokens;
}

void free_tokenizer(struct tokenizer *tokenizer) { free_vocabulary(&tokenizer->vocabulary); }
