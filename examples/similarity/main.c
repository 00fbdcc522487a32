/* Compares sentences by their embeddings, from an ONNX model that is compiled once for any number
 * of sentences of any length. `scripts/example similarity SENTENCE...` fetches the model, builds
 * this and runs it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../support/support.h"
#include "console.h"
#include "wordpiece.h"

enum { LARGEST_BATCH = 32 };

struct encoder {
  tg_device *device;
  struct tokenizer tokenizer;
  int positions, width;
  tg_jit *jit; /* from tokens and their mask, (batch, length), to unit vectors (batch, width) */
};

/* A sentence's embedding is the mean state of its tokens, scaled to length 1. */
static tg_tensor *pooled(tg_tensor *states, tg_tensor *mask) {
  tg_tensor *sum = tg_sum(tg_mul(states, tg_unsqueeze(mask, 2)), (int64_t[]){1}, 1, false);
  return tg_normalize(sum, 2, 1, 1e-12);
}

/* An imported graph is a function like any other, so the pooling joins it in one new graph. */
static tg_graph *sentence_graph(const struct encoder *e, const char *folder) {
  tg_tensor *shape[] = {tg_variable(e->device, "batch", 1, LARGEST_BATCH, 1),
                        tg_variable(e->device, "length", 1, e->positions, 1)};
  tg_tensor *tokens = tg_input_sym(e->device, TG_INT64, shape, 2);
  tg_tensor *mask = tg_input_sym(e->device, TG_INT64, shape, 2);
  tg_dict *inputs = tg_dict_new(), *arguments = tg_dict_new(), *outputs = tg_dict_new();
  check(tg_dict_set(inputs, "tokens", tokens));
  check(tg_dict_set(inputs, "mask", mask));
  check(tg_dict_set(arguments, "input_ids", tokens));
  check(tg_dict_set(arguments, "attention_mask", mask));
  check(tg_dict_set(arguments, "token_type_ids", tg_full_sym(e->device, TG_INT64, shape, 2, 0)));

  char path[PATH_SIZE];
  join(path, folder, exists(folder, "model.onnx") ? "model.onnx" : "onnx/model.onnx");
  tg_dict *results = tg_graph_apply(tg_load(e->device, path, NULL), arguments);
  check(tg_dict_set(outputs, "vectors", pooled(tg_dict_get(results, "last_hidden_state"), mask)));
  return tg_graph_new(inputs, outputs);
}

static tg_jit *compile(const struct encoder *e, const struct options *o) {
  tg_graph *graph = sentence_graph(e, o->model);
  if (o->weights) {
    char options[32];
    snprintf(options, sizeof options, "weights=%s", o->weights);
    graph = tg_graph_quantize(graph, options);
  }
  tg_jit *jit = tg_graph_compile(graph, NULL);
  if (o->save) check(tg_save(jit, o->save, "native=on"));
  return jit;
}

struct sentence {
  int32_t *tokens;
  size_t length;
};

static struct sentence tokenize(const struct encoder *e, const char *text, size_t number) {
  struct sentence s = {0};
  s.tokens = encode(&e->tokenizer, text, &s.length);
  if (!s.tokens) fail("sentence %zu is not UTF-8", number);
  if (s.length > (size_t)e->positions) {
    fprintf(stderr, "sentence %zu is cut from %zu tokens to %d\n", number, s.length, e->positions);
    s.length = e->positions;
    s.tokens[s.length - 1] = e->tokenizer.special[SEPARATOR];
  }
  return s;
}

/* Pads the sentences to the longest of them. */
static void embed_batch(const struct encoder *e, const struct sentence *batch, size_t count,
                        float *vectors) {
  size_t length = 0;
  for (size_t i = 0; i < count; ++i) length = batch[i].length > length ? batch[i].length : length;
  int64_t *tokens = resize(NULL, count * length, sizeof *tokens);
  int64_t *mask = resize(NULL, count * length, sizeof *mask);
  for (size_t i = 0, at = 0; i < count; ++i) {
    for (size_t j = 0; j < length; ++j, ++at) {
      mask[at] = j < batch[i].length;
      tokens[at] = mask[at] ? batch[i].tokens[j] : e->tokenizer.special[PADDING];
    }
  }
  check(tg_scope_begin());
  int64_t shape[] = {(int64_t)count, (int64_t)length};
  size_t bytes = count * length * sizeof *tokens;
  tg_tensor *inputs[] = {tg_from_data(e->device, TG_INT64, shape, 2, tokens, bytes),
                         tg_from_data(e->device, TG_INT64, shape, 2, mask, bytes)};
  tg_tensor *output;
  check(tg_jit_call(e->jit, inputs, 2, &output, 1));
  check(tg_read(output, vectors, count * e->width * sizeof *vectors));
  check(tg_scope_end());
  free(mask);
  free(tokens);
}

/* Returns `count` rows of the encoder's width, to free. */
static float *embed(struct encoder *e, const struct options *o, const struct sentence *sentences,
                    size_t count) {
  check(tg_scope_begin());
  e->device = tg_device_get(tg_context_new(o->saved ? "compiler=off" : NULL), NULL);
  e->jit = o->saved ? tg_load(e->device, o->saved, "trust=on") : compile(e, o);
  check(tg_check(e->jit));
  float *vectors = resize(NULL, count, e->width * sizeof *vectors);
  for (size_t first = 0; first < count; first += LARGEST_BATCH) {
    size_t size = count - first < LARGEST_BATCH ? count - first : LARGEST_BATCH;
    embed_batch(e, sentences + first, size, vectors + first * e->width);
  }
  check(tg_scope_end());
  return vectors;
}

static void print_tokens(const struct sentence *s) {
  for (size_t i = 0; i < s->length; ++i) printf("%d%c", s->tokens[i], " \n"[i + 1 == s->length]);
}

static void print_vector(const float *vector, int width) {
  for (int i = 0; i < width; ++i) printf("%.7g%c", vector[i], " \n"[i + 1 == width]);
}

static double cosine(const float *a, const float *b, int width) {
  double sum = 0;
  for (int i = 0; i < width; ++i) sum += a[i] * b[i];
  return sum;
}

static void run(const struct options *o, char *const *texts, size_t count) {
  if (count < 2 && !o->ids && !o->vectors && !o->save) refuse("give at least two sentences");
  cJSON *config = read_json(o->model, "config.json");
  struct encoder e = {.tokenizer = read_tokenizer(o->model),
                      .positions = json_size(config, "max_position_embeddings", 512),
                      .width = json_size(config, "hidden_size", 384)};
  cJSON_Delete(config);

  struct sentence *sentences = resize(NULL, count, sizeof *sentences);
  for (size_t i = 0; i < count; ++i) sentences[i] = tokenize(&e, texts[i], i + 1);
  float *vectors = o->ids ? NULL : embed(&e, o, sentences, count);
  for (size_t i = 0; i < count; ++i) {
    if (o->ids) {
      print_tokens(&sentences[i]);
    } else if (o->vectors) {
      print_vector(vectors + i * e.width, e.width);
    } else if (i > 0) {
      printf("%7.4f  %s\n", cosine(vectors, vectors + i * e.width, e.width), texts[i]);
    }
    free(sentences[i].tokens);
  }
  free(vectors);
  free(sentences);
  free_tokenizer(&e.tokenizer);
}

int main(int argc, char **argv) {
  const struct options options = parse_options(argc, argv);
  if (!options.file) {
    run(&options, options.sentences, options.count);
    return 0;
  }
  size_t size, count;
  char *text = read_file(options.file, &size);
  if (strlen(text) != size) fail("%s is not UTF-8 text: it holds a zero byte", options.file);
  char **lines = split_lines(text, &count);
  run(&options, lines, count);
  free(lines);
  free(text);
  return 0;
}
