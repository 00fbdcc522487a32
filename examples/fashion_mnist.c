/* Trains a small convolutional network on Fashion-MNIST. scripts/demo builds and runs it, or:
 *   cc -O2 fashion_mnist.c idx.c console.c $(pkg-config --cflags --libs tg zlib) -lm
 * Under mpirun, each process trains on its share of every batch. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tg.h>

#include "console.h"
#include "idx.h"

enum { BATCH = 128, FEATURES = 64 * 5 * 5, PARAMETERS = 6 };
static const double learning_rate = 2e-3;

struct model {
  tg_layer *conv1, *conv2, *linear;
  tg_tensor *parameters[PARAMETERS];
  tg_optimizer *optimizer;
  tg_group *group; /* the processes that train it: without mpirun, this one alone */
};

/* An error travels through the handles that are made from it, so few calls need this. */
static void check(tg_error *error) {
  if (!error) return;
  fprintf(stderr, "error: %s\n", tg_error_message(error));
  exit(1);
}

static struct model new_model(tg_device *device, tg_group *group) {
  struct model m = {.group = group};
  m.conv1 = tg_conv_layer(device, 1, 32, (int64_t[]){3, 3}, 2, NULL);
  m.conv2 = tg_conv_layer(device, 32, 64, (int64_t[]){3, 3}, 2, NULL);
  m.linear = tg_linear_layer(device, FEATURES, CLASSES, NULL);
  tg_dict *layers = tg_dict_new();
  check(tg_dict_set(layers, "conv1", m.conv1));
  check(tg_dict_set(layers, "conv2", m.conv2));
  check(tg_dict_set(layers, "linear", m.linear));
  check(tg_group_broadcast_state(group, layers, 0));
  check(tg_dict_tensors(tg_parameters(layers), PARAMETERS, m.parameters));
  m.optimizer = tg_adam(m.parameters, PARAMETERS, learning_rate, NULL);
  return m;
}

static tg_tensor *conv_block(tg_layer *conv, tg_tensor *x) {
  return tg_max_pool2d(tg_relu(tg_layer_call(conv, x)), (int64_t[]){2, 2}, 2, NULL);
}

static tg_tensor *forward(const struct model *m, tg_tensor *images) {
  tg_tensor *x = tg_div(tg_cast(images, TG_FLOAT32), tg_scalar(tg_device_of(images), 255));
  x = conv_block(m->conv2, conv_block(m->conv1, x));
  return tg_layer_call(m->linear, tg_flatten(x, 1, -1));
}

/* The JIT calls this twice, and from then on replays the kernels that it recorded. */
static tg_error *train_step(void *user, tg_tensor *const *inputs, size_t n_inputs,
                            tg_tensor **outputs, size_t n_outputs) {
  (void)n_inputs, (void)n_outputs;
  const struct model *m = user;
  tg_error *error = tg_scope_begin(); /* a callback's scope ends when it returns */
  tg_tensor *loss = tg_cross_entropy(forward(m, inputs[0]), inputs[1], NULL);
  if (!error) error = tg_backward(loss);
  if (!error) error = tg_group_average_gradients(m->group, m->parameters, PARAMETERS, NULL);
  if (!error) error = tg_optimizer_step(m->optimizer);
  if (!error) error = tg_optimizer_zero_grad(m->optimizer);
  if (!error) outputs[0] = tg_group_all_reduce(m->group, loss, "reduction=mean");
  return error;
}

/* Makes two tensors, of `count` images from `first` on and of their labels. */
static void load_batch(tg_device *device, const struct dataset *data, int64_t first, int64_t count,
                       tg_tensor *batch[2]) {
  batch[0] = tg_from_data(device, TG_UINT8, (int64_t[]){count, 1, IMAGE_SIDE, IMAGE_SIDE}, 4,
                          data->images + first * IMAGE_BYTES, count * IMAGE_BYTES);
  batch[1] = tg_from_data(device, TG_UINT8, &count, 1, data->labels + first, count);
}

static void swap(uint8_t *items, size_t size, int64_t i, int64_t j) {
  uint8_t held[IMAGE_BYTES];
  memcpy(held, items + i * size, size);
  memmove(items + i * size, items + j * size, size);
  memcpy(items + j * size, held, size);
}

static void shuffle(struct dataset *data) {
  for (int64_t i = data->count - 1; i > 0; --i) {
    int64_t j = rand() % (i + 1);
    swap(data->images, IMAGE_BYTES, i, j);
    swap(data->labels, 1, i, j);
  }
}

/* Returns the mean loss. Images past the last full batch wait for the next shuffle. */
static double train_epoch(tg_device *device, tg_group *group, tg_jit *step, struct dataset *data) {
  int rank = tg_group_rank(group), ranks = tg_group_size(group);
  int64_t share = (data->count < BATCH ? data->count : BATCH) / ranks;
  if (share == 0) check(tg_error_new(TG_ERR_ARGUMENT, "a batch has fewer images than processes"));
  int64_t steps = data->count / (share * ranks);
  double total = 0;
  shuffle(data); /* every process draws the same order */
  for (int64_t i = 0; i < steps; ++i) {
    tg_tensor *batch[2], *loss;
    double value;
    check(tg_scope_begin());
    load_batch(device, data, (i * ranks + rank) * share, share, batch);
    check(tg_jit_call(step, batch, 2, &loss, 1));
    check(tg_item(loss, &value));
    check(tg_scope_end());
    total += value;
    if (rank == 0) show_progress(i + 1, steps, value);
  }
  return total / (double)steps;
}

static double accuracy(tg_device *device, const struct model *m, const struct dataset *data) {
  double total = 0;
  for (int64_t first = 0; first < data->count; first += BATCH) {
    tg_tensor *batch[2];
    double correct;
    check(tg_scope_begin());
    int64_t left = data->count - first;
    load_batch(device, data, first, left < BATCH ? left : BATCH, batch);
    tg_tensor *guesses = tg_argmax(forward(m, batch[0]), 1, false);
    check(tg_item(tg_sum(tg_eq(guesses, batch[1]), NULL, 0, false), &correct));
    check(tg_scope_end());
    total += correct;
  }
  return total / (double)data->count;
}

static tg_error *classify(void *user, tg_dict *inputs, tg_dict *outputs) {
  tg_error *error = tg_scope_begin();
  tg_tensor *logits = forward(user, tg_dict_get(inputs, "images"));
  return error ? error : tg_dict_set(outputs, "classes", tg_argmax(logits, 1, false));
}

/* Saves a JIT that takes any batch of 1 to 1024 images. classify.c runs it without the compiler. */
static void ship(tg_context *context, tg_device *device, struct model *m, const char *path) {
  tg_jit *classifier = tg_jit_new_dict(context, classify, m, NULL, "warmup=0 prune=on");
  check(tg_jit_set_dynamic(classifier, 0, 0, "batch", 1, 1024));
  tg_dict *inputs = tg_dict_new();
  int64_t shape[] = {1, 1, IMAGE_SIDE, IMAGE_SIDE};
  check(tg_dict_set(inputs, "images", tg_full(device, TG_UINT8, shape, 4, 0)));
  check(tg_check(tg_jit_call_dict(classifier, inputs, NULL))); /* the call that captures */
  check(tg_save(classifier, path, "native=on"));
}

int main(int argc, char **argv) {
  struct options options = parse_options(argc, argv);
  struct dataset train = read_dataset(options.data, "train");
  struct dataset test = read_dataset(options.data, "t10k");

  check(tg_scope_begin()); /* every handle made from here on is released at the scope's end */
  tg_context *context = tg_context_new(NULL);
  tg_device *device = tg_device_get(context, NULL);
  check(tg_check(device));
  tg_group *group = tg_group_join(context, NULL);
  bool leads = tg_group_rank(group) == 0; /* one process prints and saves */
  struct model model = new_model(device, group);
  tg_jit *step = tg_jit_new(context, train_step, &model, NULL, NULL);

  for (int epoch = 1; epoch <= options.epochs; ++epoch) {
    double start = seconds_now();
    double loss = train_epoch(device, group, step, &train);
    if (!leads) continue;
    printf("epoch %d: loss %.4f, %.1f s, %lld live bytes, %.1f MiB resident\n", epoch, loss,
           seconds_now() - start, (long long)tg_counter(context, "live_bytes"),
           resident_mebibytes());
    fflush(stdout);
  }
  if (leads) printf("test accuracy: %.4f\n", accuracy(device, &model, &test));
  if (leads && options.save) ship(context, device, &model, options.save);

  check(tg_scope_end());
  free_dataset(&train);
  free_dataset(&test);
  return 0;
}
