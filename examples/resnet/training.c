#include "training.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../support/support.h"

enum { BATCH = 8 };
/* The new layer starts from nothing, while the others should only be nudged. */
static const double head_rate = 3e-3, body_rate = 1e-4;

struct trainer {
  const struct model *model;
  const struct dataset *data;
  tg_optimizer *optimizer;
};

static tg_optimizer *replace_head(struct model *m, int64_t classes) {
  tg_tensor *old = tg_dict_get(m->weights, "fc.weight");
  check(tg_check(old));
  tg_tensor *head[] = {tg_full(m->device, TG_FLOAT32, (int64_t[]){classes, tg_dim(old, 1)}, 2, 0),
                       tg_full(m->device, TG_FLOAT32, &classes, 1, 0)};
  check(tg_dict_set(m->weights, "fc.weight", head[0]));
  check(tg_dict_set(m->weights, "fc.bias", head[1]));
  return tg_adam(head, 2, head_rate, NULL);
}

static bool is_trained(const char *name, int stages) {
  int stage;
  const char *ending = strrchr(name, '.');
  return sscanf(name, "layer%1d.", &stage) == 1 && stage > STAGES - stages && ending &&
         (strcmp(ending, ".weight") == 0 || strcmp(ending, ".bias") == 0);
}

static tg_optimizer *unfreeze(const struct model *m, int stages) {
  tg_tensor **parameters = resize(NULL, tg_dict_size(m->weights), sizeof *parameters);
  size_t count = 0;
  for (int64_t i = 0; i < tg_dict_size(m->weights); ++i) {
    const char *name = tg_dict_name(m->weights, i);
    if (is_trained(name, stages)) parameters[count++] = tg_dict_get(m->weights, name);
  }
  tg_optimizer *optimizer = tg_adam(parameters, count, body_rate, NULL);
  free(parameters);
  return optimizer;
}

/* From the positions of a batch's pictures, to their summed loss and the number that were right. */
static tg_error *train_step(void *user, tg_tensor *const *inputs, size_t n_inputs,
                            tg_tensor **outputs, size_t n_outputs) {
  (void)n_inputs, (void)n_outputs;
  const struct trainer *t = user;
  tg_error *error = tg_scope_begin(); /* a callback's scope ends when it returns */
  tg_tensor *labels = tg_index(t->data->labels, "?", inputs, 1);
  tg_tensor *logits = logits_of(t->model, tg_index(t->data->pictures, "?", inputs, 1));
  tg_tensor *loss = tg_cross_entropy(logits, labels, "reduction=sum");
  if (!error) error = tg_backward(loss);
  if (!error) error = tg_optimizer_step(t->optimizer);
  if (!error) error = tg_optimizer_zero_grad(t->optimizer);
  if (error) return error;
  outputs[0] = loss;
  outputs[1] = tg_sum(tg_eq(tg_argmax(logits, 1, false), labels), NULL, 0, false);
  return NULL;
}

/* Pictures past the last full batch wait for the next shuffle. */
static void train_epoch(tg_device *device, tg_jit *step, int64_t count, int epoch) {
  const double start = seconds_now();
  const int64_t size = count < BATCH ? count : BATCH;
  double total_loss = 0, total_right = 0;
  int64_t seen = 0;
  check(tg_scope_begin());
  tg_tensor *order = tg_randperm(device, TG_INT32, count);
  check(tg_realize(&order, 1));
  for (; seen + size <= count; seen += size) {
    tg_tensor *batch = tg_slice(order, 0, seen, seen + size, 1), *results[2];
    double loss, right;
    check(tg_jit_call(step, &batch, 1, results, 2));
    check(tg_item(results[0], &loss));
    check(tg_item(results[1], &right));
    total_loss += loss;
    total_right += right;
  }
  check(tg_scope_end());
  printf("epoch %d: loss %.4f, accuracy %.3f, %.1f s\n", epoch, total_loss / (double)seen,
         total_right / (double)seen, seconds_now() - start);
  fflush(stdout);
}

void fine_tune(tg_context *context, struct model *m, const struct dataset *data, int stages,
               int epochs) {
  check(tg_scope_begin());
  struct trainer trainer = {m, data, replace_head(m, data->classes)};
  if (stages > 0) {
    trainer.optimizer =
        tg_optimizer_group((tg_optimizer *[]){trainer.optimizer, unfreeze(m, stages)}, 2);
  }
  tg_jit *step = tg_jit_new(context, train_step, &trainer, NULL, "warmup=0");
  for (int epoch = 1; epoch <= epochs; ++epoch) train_epoch(m->device, step, data->count, epoch);
  check(tg_scope_end());
}
