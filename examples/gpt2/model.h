/* GPT-2 of any size, with a cache of the keys and values of the positions so far. */
#ifndef MODEL_H
#define MODEL_H

#include <tg.h>

/* A matrix as it is stored. Only int8 has scales, one for each column. */
struct matrix {
  tg_tensor *values, *scales;
};

struct linear {
  struct matrix weight; /* (in, out) */
  tg_tensor *bias;
};

struct norm {
  tg_tensor *weight, *bias;
};

struct block {
  struct norm norm1, norm2;
  struct linear qkv, mix, up, down;
  double attention_scale;
  tg_tensor *cache; /* (keys or values, heads, positions, head size) */
};

struct model {
  tg_device *device;
  int layers, heads, width, positions;
  double epsilon;
  const char *gelu_options;
  struct matrix tokens, head; /* (vocabulary, width); usually the same */
  tg_tensor *places;
  struct block *blocks;
  struct norm norm;
};

/* Reads config.json and model.safetensors from the folder, and stores the matrices as `storage`.
 * The tensors belong to the caller's scope. */
struct model read_model(tg_device *device, const char *folder, tg_dtype storage);
void free_model(struct model *m);

/* The final states (count, width) of a vector of tokens that begins at the position `start`, a
 * size. They see the cache before that position, and are written into it. */
tg_tensor *states_of(const struct model *m, tg_tensor *tokens, tg_tensor *start);
/* For each state, the logits of the next token. */
tg_tensor *logits_of(const struct model *m, tg_tensor *states);

#endif
