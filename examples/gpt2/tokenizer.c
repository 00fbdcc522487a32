#include "tokenizer.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "../support/support.h"
#include "words.h"

static const char end_of_text[] = "<|endoftext|>";

/* Two neighbouring tokens become one. Merges of lower rank go first. */
struct merge {
  int32_t left, right, result;
  size_t rank;
};

static int compare_pairs(const void *left, const void *right) {
  const struct merge *a = left, *b = right;
  return a->left != b->left ? a->left - b->left : a->right - b->right;
}

/* The files spell a byte as its Latin-1 character if that is visible. The 68 others are spelt, in
 * order, from U+0100 on. Returns -1 for a character that spells none. */
static int byte_spelt(int32_t character) {
  if (character < 0x100) return character;
  if (character <= 0x120) return character - 0x100;        /* the controls and the space */
  if (character <= 0x142) return character - 0x121 + 0x7F; /* DEL to the no-break space */
  return character == 0x143 ? 0xAD : -1;                   /* the soft hyphen */
}

/* Writes the bytes that the text spells, which are no more than its own, and counts them. */
static size_t unspell(const char *text, char *bytes) {
  size_t size = 0;
  for (const char *next = text; *next;) {
    int32_t character;
    utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)next, -1, &character);
    if (length < 0 || byte_spelt(character) < 0) fail("'%s' is not a byte-level token", text);
    bytes[size++] = (char)byte_spelt(character);
    next += length;
  }
  return size;
}

static struct vocabulary vocabulary_from(const cJSON *tokens) {
  if (!cJSON_IsObject(tokens)) fail("the tokenizer has no vocabulary");
  struct piece *pieces = resize(NULL, cJSON_GetArraySize(tokens), sizeof *pieces);
  size_t count = 0;
  for (const cJSON *entry = tokens->child; entry; entry = entry->next) {
    if (!cJSON_IsNumber(entry)) fail("the token '%s' has no number", entry->string);
    char *bytes = resize(NULL, strlen(entry->string), 1);
    pieces[count++] = (struct piece){bytes, unspell(entry->string, bytes), entry->valueint};
  }
  return new_vocabulary(pieces, count);
}

static void add_merge(struct tokenizer *t, const char *left, const char *right) {
  char *bytes = resize(NULL, strlen(left) + strlen(right), 1);
  size_t left_size = unspell(left, bytes);
  size_t right_size = unspell(right, bytes + left_size);
  struct merge merge = {find_token(&t->vocabulary, bytes, left_size),
                        find_token(&t->vocabulary, bytes + left_size, right_size),
                        find_token(&t->vocabulary, bytes, left_size + right_size), t->merge_count};
  if (merge.left == NO_TOKEN || merge.right == NO_TOKEN || merge.result == NO_TOKEN) {
    fail("the merge '%s %s' needs a token that the vocabulary lacks", left, right);
  }
  t->merges[t->merge_count++] = merge;
  free(bytes);
}

static void add_merge_line(struct tokenizer *t, char *line) {
  char *space = strchr(line, ' ');
  if (!space) fail("the merge '%s' is not two tokens", line);
  *space = '\0';
  add_merge(t, line, space + 1);
}

static void read_separate_files(struct tokenizer *t, const char *folder) {
  cJSON *tokens = read_json(folder, "vocab.json");
  t->vocabulary = vocabulary_from(tokens);
  cJSON_Delete(tokens);

  char path[PATH_SIZE];
  size_t count;
  char *text = read_file(join(path, folder, "merges.txt"), NULL);
  char **lines = split_lines(text, &count);
  t->merges = resize(NULL, count, sizeof *t->merges);
  for (size_t i = 0; i < count; ++i) {
    if (*lines[i] && strstr(lines[i], "#version") != lines[i]) add_merge_line(t, lines[i]);
  }
  free(lines);
  free(text);
}

static void read_single_file(struct tokenizer *t, const char *folder) {
  cJSON *json = read_json(folder, "tokenizer.json");
  const cJSON *model = cJSON_GetObjectItem(json, "model");
  const cJSON *merges = cJSON_GetObjectItem(model, "merges");
  if (!cJSON_IsArray(merges)) fail("tokenizer.json has no merges");
  t->vocabulary = vocabulary_from(cJSON_GetObjectItem(model, "vocab"));
  t->merges = resize(NULL, cJSON_GetArraySize(merges), sizeof *t->merges);
  for (const cJSON *merge = merges->child; merge; merge = merge->next) {
    const char *left = cJSON_GetStringValue(cJSON_GetArrayItem(merge, 0));
    const char *right = cJSON_GetStringValue(cJSON_GetArrayItem(merge, 1));
    if (cJSON_IsString(merge)) {
      add_merge_line(t, merge->valuestring);
    } else if (left && right) {
      add_merge(t, left, right);
    } else {
      fail("merge %zu of tokenizer.json is not two tokens", t->merge_count);
    }
  }
  cJSON_Delete(json);
}

struct tokenizer read_tokenizer(const char *folder) {
  struct tokenizer t = {0};
  if (exists(folder, "tokenizer.json") && !exists(folder, "merges.txt")) {
    read_single_file(&t, folder);
  } else {
    read_separate_files(&t, folder);
  }
  qsort(t.merges, t.merge_count, sizeof *t.merges, compare_pairs);
  t.end_of_text = find_token(&t.vocabulary, end_of_text, strlen(end_of_text));
  return t;
}

static const struct merge *first_merge(const struct tokenizer *t, const int32_t *tokens,
                                       size_t count) {
  const struct merge *first = NULL;
  for (size_t i = 0; i + 1 < count; ++i) {
    struct merge pair = {.left = tokens[i], .right = tokens[i + 1]};
    const struct merge *merge =
        bsearch(&pair, t->merges, t->merge_count, sizeof pair, compare_pairs);
    if (merge && (!first || merge->rank < first->rank)) first = merge;
  }
  return first;
}

/* Starts from a token for each byte, and merges while it can. Returns how many are left. */
static size_t encode_word(const struct tokenizer *t, const char *word, size_t size,
                          int32_t *tokens) {
  for (size_t i = 0; i < size; ++i) {
    tokens[i] = find_token(&t->vocabulary, word + i, 1);
    if (tokens[i] == NO_TOKEN) fail("the vocabulary lacks the byte 0x%02X", (uint8_t)word[i]);
  }
  size_t count = size;
  for (const struct merge *merge; (merge = first_merge(t, tokens, count));) {
    size_t kept = 0;
    for (size_t i = 0; i < count; ++i) {
      bool merges = i + 1 < count && tokens[i] == merge->left && tokens[i + 1] == merge->right;
      tokens[kept++] = merges ? merge->result : tokens[i];
      i += merges;
    }
    count = kept;
  }
  return count;
}

/* Where the text next names the special token, or else its end. */
static const char *find_end_of_text(const struct tokenizer *t, const char *text, const char *end) {
  const size_t size = strlen(end_of_text);
  for (; t->end_of_text != NO_TOKEN && (size_t)(end - text) >= size; ++text) {
    if (memcmp(text, end_of_text, size) == 0) return text;
  }
  return end;
}

int32_t *encode(const struct tokenizer *tokenizer, const char *text, size_t size, size_t *count) {
  int32_t *tokens = resize(NULL, size + 1, sizeof *tokens);
  const char *end = text + size;
  *count = 0;
  while (true) {
    for (const char *stop = find_end_of_text(tokenizer, text, end); text < stop;) {
      size_t length = word_length(text, stop);
      *count += encode_word(tokenizer, text, length, tokens + *count);
      text += length;
    }
    if (text == end) return tokens;
    tokens[(*count)++] = tokenizer->end_of_text;
    text += strlen(end_of_text);
  }
}

void free_tokenizer(struct tokenizer *tokenizer) {
  free_vocabulary(&tokenizer->vocabulary);
  free(tokenizer->merges);
}
