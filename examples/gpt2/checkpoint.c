/* Makes the model from the files that Hugging Face's transformers writes. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../support/support.h"
#include "model.h"

struct checkpoint {
  tg_dict *weights;
  const char *prefix; /* of their names, which depends on the class that saved them */
  tg_dtype storage;
};

static tg_tensor *realized(tg_tensor *x) {
  check(tg_realize(&x, 1));
  return x;
}

/* As int8, each column gets a scale of its own: in a linear layer, that is each output. It suits
 * the table of tokens too. A few features of the final states are a hundred times the rest, and
 * need finer steps in their columns than a scale for each token would give. */
static struct matrix store(tg_tensor *weight, tg_dtype storage) {
  if (storage == TG_FLOAT32) return (struct matrix){realized(weight), NULL};
  if (storage != TG_INT8) return (struct matrix){realized(tg_cast(weight, storage)), NULL};
  struct matrix w;
  check(tg_quantize(weight, 1, &w.values, &w.scales));
  check(tg_realize((tg_tensor *[]){w.values, w.scales}, 2));
  return w;
}

static tg_tensor *find(const struct checkpoint *c, const char *block, const char *layer,
                       const char *name) {
  return weight_named(c->weights, "%s%s%s.%s", c->prefix, block, layer, name);
}

static struct linear read_linear(const struct checkpoint *c, const char *block, const char *layer) {
  return (struct linear){store(find(c, block, layer, "weight"), c->storage),
                         realized(find(c, block, layer, "bias"))};
}

static struct norm read_norm(const struct checkpoint *c, const char *block, const char *layer) {
  return (struct norm){realized(find(c, block, layer, "weight")),
                       realized(find(c, block, layer, "bias"))};
}

static struct block read_block(const struct checkpoint *c, const cJSON *config,
                               const struct model *m, int index) {
  char name[32];
  snprintf(name, sizeof name, "h.%d.", index);
  const int head_size = m->width / m->heads;
  double scale = json_flag(config, "scale_attn_weights", true) ? 1 / sqrt(head_size) : 1;
  if (json_flag(config, "scale_attn_by_inverse_layer_idx", false)) scale /= index + 1;
  int64_t cache_shape[] = {2, m->heads, m->positions, head_size};
  return (struct block){.norm1 = read_norm(c, name, "ln_1"),
                        .norm2 = read_norm(c, name, "ln_2"),
                        .qkv = read_linear(c, name, "attn.c_attn"),
                        .mix = read_linear(c, name, "attn.c_proj"),
                        .up = read_linear(c, name, "mlp.c_fc"),
                        .down = read_linear(c, name, "mlp.c_proj"),
                        .attention_scale = scale,
                        .cache = realized(tg_empty(m->device, TG_FLOAT32, cache_shape, 4))};
}

static const char *gelu_options(const char *activation) {
  if (strcmp(activation, "gelu") == 0) return "approximate=none";
  if (strcmp(activation, "gelu_new") != 0 && strcmp(activation, "gelu_pytorch_tanh") != 0) {
    fail("the activation is %s, not gelu, gelu_new or gelu_pytorch_tanh", activation);
  }
  return "approximate=tanh";
}

/* What config.json leaves out is as in the smallest GPT-2. */
static struct model configured(tg_device *device, const cJSON *config) {
  const char *type = json_text(config, "model_type", "gpt2");
  if (strcmp(type, "gpt2") != 0) fail("the model's type is %s, not gpt2", type);
  struct model m = {
      .device = device,
      .layers = json_size(config, "n_layer", 12),
      .heads = json_size(config, "n_head", 12),
      .width = json_size(config, "n_embd", 768),
      .positions = json_size(config, "n_positions", 1024),
      .epsilon = json_number(config, "layer_norm_epsilon", 1e-5),
      .gelu_options = gelu_options(json_text(config, "activation_function", "gelu_new"))};
  if (m.width % m.heads != 0) fail("%d heads do not divide a width of %d", m.heads, m.width);
  return m;
}

struct model read_model(tg_device *device, const char *folder, tg_dtype storage) {
  cJSON *config = read_json(folder, "config.json");
  struct model m = configured(device, config);
  char path[PATH_SIZE];
  struct checkpoint c = {tg_load(device, join(path, folder, "model.safetensors"), NULL), "",
                         storage};
  if (is_good(tg_dict_get(c.weights, "transformer.wte.weight"))) c.prefix = "transformer.";

  m.tokens = store(find(&c, "", "wte", "weight"), storage);
  m.head = json_flag(config, "tie_word_embeddings", true)
               ? m.tokens
               : store(weight_named(c.weights, "lm_head.weight"), storage);
  m.places = realized(find(&c, "", "wpe", "weight"));
  if (tg_dim(m.places, 0) != m.positions || tg_dim(m.places, 1) != m.width) {
    fail("the weights in %s do not have the n_positions and n_embd of config.json", path);
  }
  m.blocks = resize(NULL, m.layers, sizeof *m.blocks);
  for (int i = 0; i < m.layers; ++i) m.blocks[i] = read_block(&c, config, &m, i);
  m.norm = read_norm(&c, "", "ln_f");
  cJSON_Delete(config);
  return m;
}

void free_model(struct model *m) { free(m->blocks); }
