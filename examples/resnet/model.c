#include "model.h"

#include <stdio.h>

#include "../support/support.h"

enum { NAME_SIZE = 64 };

static tg_tensor *colours(tg_device *device, const cJSON *config, const char *key,
                          float values[COLOURS]) {
  const cJSON *given = cJSON_GetObjectItem(config, key);
  for (int i = 0; given && i < COLOURS; ++i) {
    const cJSON *value = cJSON_GetArrayItem(given, i);
    if (!cJSON_IsNumber(value)) fail("the model's setting \"%s\" must be three numbers", key);
    values[i] = (float)value->valuedouble;
  }
  return tg_from_data(device, TG_FLOAT32, (int64_t[]){COLOURS}, 1, values,
                      COLOURS * sizeof *values);
}

/* What config.json leaves out is as usual for ImageNet. */
struct model read_model(tg_device *device, const char *folder) {
  char path[PATH_SIZE];
  cJSON *config = read_json(folder, "config.json");
  const cJSON *input = cJSON_GetObjectItem(config, "pretrained_cfg");
  const cJSON *side = cJSON_GetArrayItem(cJSON_GetObjectItem(input, "input_size"), 1);
  struct model m = {
      .device = device,
      .weights = tg_load(device, join(path, folder, "model.safetensors"), NULL),
      .framing = new_framing(side ? side->valuedouble : 224, json_number(input, "crop_pct", 0.875)),
      .mean = colours(device, input, "mean", (float[]){0.485f, 0.456f, 0.406f}),
      .deviation = colours(device, input, "std", (float[]){0.229f, 0.224f, 0.225f})};
  cJSON_Delete(config);
  check(tg_check(m.weights));
  return m;
}

/* The names of a convolution and of its batch norm. */
struct unit {
  char conv[NAME_SIZE], norm[NAME_SIZE];
};

static struct unit unit_in(int stage, int block, const char *conv, const char *norm) {
  struct unit unit;
  snprintf(unit.conv, NAME_SIZE, "layer%d.%d.%s", stage, block, conv);
  snprintf(unit.norm, NAME_SIZE, "layer%d.%d.%s", stage, block, norm);
  return unit;
}

static bool has(const struct model *m, struct unit unit) {
  return is_good(weight_named(m->weights, "%s.weight", unit.conv));
}

/* The context is never in training mode, so fine-tuning keeps ImageNet's statistics, which a few
 * pictures would only make worse. */
static tg_tensor *convolve(const struct model *m, struct unit unit, int stride, tg_tensor *x) {
  tg_tensor *filters = weight_named(m->weights, "%s.weight", unit.conv);
  char options[NAME_SIZE];
  snprintf(options, sizeof options, "stride=%d padding=%d", stride, (int)tg_dim(filters, -1) / 2);
  return tg_batchnorm_running(tg_conv2d(x, filters, NULL, options),
                              weight_named(m->weights, "%s.weight", unit.norm),
                              weight_named(m->weights, "%s.bias", unit.norm),
                              weight_named(m->weights, "%s.running_mean", unit.norm),
                              weight_named(m->weights, "%s.running_var", unit.norm), NULL, NULL);
}

static tg_tensor *residual_block(const struct model *m, int stage, int block, tg_tensor *x) {
  const struct unit first = unit_in(stage, block, "conv1", "bn1");
  const struct unit second = unit_in(stage, block, "conv2", "bn2");
  const struct unit third = unit_in(stage, block, "conv3", "bn3");
  const struct unit shortcut = unit_in(stage, block, "downsample.0", "downsample.1");
  const int stride = stage > 1 && block == 0 ? 2 : 1;
  tg_tensor *y;
  if (has(m, third)) { /* a bottleneck, as from ResNet-50 on */
    y = tg_relu(convolve(m, first, 1, x));
    y = convolve(m, third, 1, tg_relu(convolve(m, second, stride, y)));
  } else {
    y = convolve(m, second, 1, tg_relu(convolve(m, first, stride, x)));
  }
  return tg_relu(tg_add(y, has(m, shortcut) ? convolve(m, shortcut, stride, x) : x));
}

tg_tensor *logits_of(const struct model *m, tg_tensor *pictures) {
  tg_tensor *x = tg_div(pictures, tg_scalar(m->device, UINT8_MAX));
  x = tg_rearrange(tg_div(tg_sub(x, m->mean), m->deviation), "n y x colour -> n colour y x", NULL);
  x = tg_relu(convolve(m, (struct unit){"conv1", "bn1"}, 2, x));
  x = tg_max_pool2d(x, (int64_t[]){3, 3}, 2, "stride=2 padding=1");
  for (int stage = 1; stage <= STAGES; ++stage) {
    for (int block = 0; block == 0 || has(m, unit_in(stage, block, "conv1", "bn1")); ++block) {
      x = residual_block(m, stage, block, x);
    }
  }
  tg_tensor *features = tg_mean(x, (int64_t[]){2, 3}, 2, false);
  return tg_linear(features, tg_transpose(weight_named(m->weights, "fc.weight"), 0, 1),
                   weight_named(m->weights, "fc.bias"));
}

static tg_error *classify(void *model, tg_dict *inputs, tg_dict *outputs) {
  tg_error *error = tg_scope_begin(); /* a callback's scope ends when it returns */
  tg_tensor *logits = logits_of(model, tg_unsqueeze(tg_dict_get(inputs, "picture"), 0));
  return error ? error : tg_dict_set(outputs, "logits", tg_flatten(logits, 0, 1));
}

tg_jit *new_classifier(tg_context *context, struct model *m) {
  /* With prune=on, work on the weights alone is done once. */
  tg_jit *classifier = tg_jit_new_dict(context, classify, m, NULL, "warmup=0 prune=on");
  tg_dict *inputs = tg_dict_new();
  int64_t shape[] = {m->framing.side, m->framing.side, COLOURS};
  check(tg_dict_set(inputs, "picture", tg_full(m->device, TG_UINT8, shape, 3, 0)));
  check(tg_check(tg_jit_call_dict(classifier, inputs, NULL)));
  return classifier;
}
