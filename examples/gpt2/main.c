/* Continues a text with GPT-2, or measures its perplexity. `scripts/example gpt2 PROMPT` fetches
 * the weights, builds this and runs it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../support/support.h"
#include "console.h"
#include "model.h"
#include "tokenizer.h"

struct generator {
  const struct model *model;
  double temperature;
  int top_k;
};

/* The length is a variable, so the kernels compiled for one text, and kept on disk, serve all. */
static tg_tensor *token_vector(const struct model *m, const int32_t *tokens, int64_t count) {
  tg_tensor *data = tg_from_data(m->device, TG_INT32, &count, 1, tokens, count * sizeof *tokens);
  tg_tensor *padded = tg_pad_to(data, (int64_t[]){m->positions}, 1, 0);
  check(tg_realize(&padded, 1));
  tg_tensor *length = tg_variable(m->device, "length", 1, m->positions, count);
  return tg_slice_sym(padded, 0, tg_scalar_int(m->device, 0), length, 1);
}

/* The token that follows these, as a vector of one. */
static tg_tensor *next_token(const struct generator *g, tg_tensor *tokens, tg_tensor *start) {
  const struct model *m = g->model;
  tg_tensor *logits = logits_of(m, tg_index(states_of(m, tokens, start), "-1", NULL, 0));
  if (g->temperature == 0) return tg_argmax(logits, 0, true);

  tg_tensor *best, *candidates;
  int64_t k = g->top_k < tg_numel(logits) ? g->top_k : tg_numel(logits);
  tg_error *error = tg_topk(logits, k, 0, true, &best, &candidates);
  if (error) return (tg_tensor *)error;
  tg_tensor *chances = tg_softmax(tg_div(best, tg_scalar(m->device, g->temperature)), 0);
  return tg_gather(candidates, 0, tg_multinomial(chances, 1, true));
}

/* From a token and its position, which is a variable, so that one capture serves every position. */
static tg_error *decode_step(void *generator, tg_tensor *const *inputs, size_t n_inputs,
                             tg_tensor **outputs, size_t n_outputs) {
  (void)n_inputs, (void)n_outputs;
  tg_error *error = tg_scope_begin(); /* a callback's scope ends when it returns */
  outputs[0] = next_token(generator, inputs[0], inputs[1]);
  return error;
}

static int32_t read_prompt(const struct generator *g, const int32_t *prompt, int count) {
  int32_t token;
  check(tg_scope_begin());
  tg_tensor *start = tg_scalar_int(g->model->device, 0);
  check(tg_read(next_token(g, token_vector(g->model, prompt, count), start), &token, sizeof token));
  check(tg_scope_end());
  return token;
}

static int32_t decode(const struct model *m, tg_jit *step, int32_t token, int position) {
  check(tg_scope_begin());
  tg_tensor *inputs[] = {tg_from_data(m->device, TG_INT32, (int64_t[]){1}, 1, &token, sizeof token),
                         tg_variable(m->device, "position", 0, m->positions - 1, position)};
  tg_tensor *next;
  check(tg_jit_call(step, inputs, 2, &next, 1));
  check(tg_read(next, &token, sizeof token));
  check(tg_scope_end());
  return token;
}

/* Prints up to `wanted` tokens, which is at least 1, or until the model ends the text. */
static void generate(tg_context *context, struct generator *g, const int32_t *prompt, int count,
                     int wanted, int32_t end_of_text, struct printer *printer) {
  const struct model *m = g->model;
  tg_jit *step = tg_jit_new(context, decode_step, g, NULL, "warmup=0");
  const double start = seconds_now();
  int32_t token = read_prompt(g, prompt, count);
  const double prompted = seconds_now();
  double captured = prompted;
  int steps = 0;
  for (; token != end_of_text; ++steps) {
    print_token(printer, token);
    if (steps + 1 == wanted || count + steps == m->positions) break;
    token = decode(m, step, token, count + steps);
    if (steps == 0) captured = seconds_now();
  }
  const double replaying = seconds_now() - captured;
  finish_printing(printer);

  if (token != end_of_text && steps + 1 < wanted) {
    fprintf(stderr, "stopped: the model has only %d positions\n", m->positions);
  }
  fprintf(stderr, "prompt: %d tokens in %.2f s\n", count, prompted - start);
  if (steps < 2) return;
  fprintf(stderr, "capture: %lld kernels in %.2f s\n", (long long)tg_jit_kernel_count(step),
          captured - prompted);
  fprintf(stderr, "decoding: %.1f tokens/s over %d tokens\n", (steps - 1) / replaying, steps - 1);
}

/* Predicts each token but the first once, in windows as long as the model allows. */
static double perplexity(const struct model *m, const int32_t *tokens, size_t count) {
  if (count < 2) fail("a perplexity needs a text of at least two tokens");
  double total = 0;
  for (size_t first = 0; first + 1 < count; first += m->positions) {
    int64_t left = (int64_t)(count - 1 - first);
    int64_t size = left < m->positions ? left : m->positions;
    double loss;
    check(tg_scope_begin());
    tg_tensor *inputs = token_vector(m, tokens + first, size);
    tg_tensor *targets = token_vector(m, tokens + first + 1, size);
    tg_tensor *logits = logits_of(m, states_of(m, inputs, tg_scalar_int(m->device, 0)));
    check(tg_item(tg_cross_entropy(logits, targets, "reduction=sum"), &loss));
    check(tg_scope_end());
    total += loss;
  }
  return exp(total / (double)(count - 1));
}

static void run(const struct options *o, const struct tokenizer *tokenizer, int32_t *tokens,
                size_t count, struct printer *printer) {
  check(tg_scope_begin()); /* every handle made from here on is released at the scope's end */
  tg_context *context = tg_context_new(NULL);
  check(tg_seed(context, o->seed));
  struct model model = read_model(tg_device_get(context, NULL), o->model, o->weights);
  if (o->perplexity) {
    printf("perplexity: %.4f over %zu tokens\n", perplexity(&model, tokens, count), count - 1);
  } else if (count > (size_t)model.positions) {
    fail("the prompt has %zu tokens, and the model only %d positions", count, model.positions);
  } else {
    for (size_t i = 0; i < count; ++i) print_token(printer, tokens[i]);
    if (count == 0) tokens[count++] = tokenizer->end_of_text; /* which also begins a text */
    struct generator generator = {&model, o->temperature, o->top_k};
    generate(context, &generator, tokens, (int)count, o->tokens, tokenizer->end_of_text, printer);
  }
  free_model(&model);
  check(tg_scope_end());
}

int main(int argc, char **argv) {
  const struct options options = parse_options(argc, argv);
  struct tokenizer tokenizer = read_tokenizer(options.model);
  struct printer printer = {.vocabulary = &tokenizer.vocabulary, .ids = options.ids};
  size_t size = options.file ? 0 : strlen(options.prompt), count;
  char *contents = options.file ? read_file(options.file, &size) : NULL;
  int32_t *tokens = encode(&tokenizer, contents ? contents : options.prompt, size, &count);

  if (options.tokens > 0 || options.perplexity) {
    run(&options, &tokenizer, tokens, count, &printer);
  } else { /* only the tokenizer is needed */
    for (size_t i = 0; i < count; ++i) print_token(&printer, tokens[i]);
    finish_printing(&printer);
  }
  free(tokens);
  free(contents);
  free_tokenizer(&tokenizer);
  return 0;
}
