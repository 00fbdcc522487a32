/* Classifies pictures with a ResNet, which it can first fine-tune on new classes, and save to run
 * with no compiler. `scripts/example resnet PICTURE` fetches the weights, builds this and runs it.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../support/support.h"
#include "console.h"
#include "training.h"

static tg_tensor *number(tg_device *device, double value) {
  return tg_from_data(device, TG_FLOAT64, NULL, 0, &value, sizeof value);
}

/* All that classifying needs, in a dictionary that can be saved as one file. */
static tg_dict *make_bundle(tg_context *context, struct model *m, const struct options *o) {
  const struct framing framing = m->framing;
  tg_blob *names;
  if (o->train) {
    struct dataset data = read_dataset(m->device, o->train, framing);
    fine_tune(context, m, &data, o->stages, o->epochs);
    names = data.names;
  } else {
    size_t size = 0;
    char *text = o->labels ? read_file(o->labels, &size) : NULL;
    names = tg_blob_new(text, size);
    free(text);
  }
  tg_dict *bundle = tg_dict_new();
  check(tg_dict_set(bundle, "classifier", new_classifier(context, m)));
  check(tg_dict_set(bundle, "names", names));
  check(tg_dict_set(bundle, "side", number(m->device, framing.side)));
  check(tg_dict_set(bundle, "crop", number(m->device, framing.crop)));
  return bundle;
}

static void print_logits(const float *logits, size_t classes) {
  for (size_t i = 0; i < classes; ++i) printf("%.7g%c", logits[i], " \n"[i + 1 == classes]);
}

/* A softmax on the host, since a saved classifier runs where no new kernel can be compiled. */
static void print_likeliest(float *logits, size_t classes, char *const *names, size_t top) {
  double largest = -INFINITY, total = 0;
  for (size_t i = 0; i < classes; ++i) largest = fmax(largest, logits[i]);
  for (size_t i = 0; i < classes; ++i) total += exp(logits[i] - largest);
  for (size_t rank = 0; rank < top && rank < classes; ++rank) {
    size_t best = 0;
    for (size_t i = 1; i < classes; ++i) best = logits[i] > logits[best] ? i : best;
    printf("  %5.1f%%  ", 100 * exp(logits[best] - largest) / total);
    if (names) {
      puts(names[best]);
    } else {
      printf("class %zu\n", best);
    }
    logits[best] = -INFINITY;
  }
}

static void classify(tg_device *device, tg_dict *bundle, const char *path,
                     const struct options *o) {
  check(tg_scope_begin());
  double side, crop;
  check(tg_item(tg_dict_get(bundle, "side"), &side));
  check(tg_item(tg_dict_get(bundle, "crop"), &crop));
  tg_tensor *picture = read_picture(device, path, new_framing(side, crop)), *output;
  check(tg_jit_call(tg_dict_get(bundle, "classifier"), &picture, 1, &output, 1));
  const size_t classes = tg_numel(output);
  float *logits = resize(NULL, classes, sizeof *logits);
  check(tg_read(output, logits, classes * sizeof *logits));

  tg_blob *list = tg_dict_get(bundle, "names");
  check(tg_check(list));
  size_t named, size = tg_blob_size(list) + 1;
  char *text = memcpy(resize(NULL, size, 1), tg_blob_data(list), size);
  char **names = split_lines(text, &named);
  if (named != 0 && named != classes) fail("there are %zu names for %zu classes", named, classes);
  if (o->logits) {
    print_logits(logits, classes);
  } else {
    puts(path);
    print_likeliest(logits, classes, named ? names : NULL, o->top);
  }
  free(names);
  free(text);
  free(logits);
  check(tg_scope_end());
}

int main(int argc, char **argv) {
  const struct options o = parse_options(argc, argv);
  check(tg_scope_begin()); /* every handle made from here on is released at the scope's end */
  tg_context *context = tg_context_new(o.saved ? "compiler=off" : NULL);
  tg_device *device = tg_device_get(context, NULL);
  struct model model = o.saved ? (struct model){0} : read_model(device, o.model);
  tg_dict *bundle =
      o.saved ? tg_load(device, o.saved, "trust=on") : make_bundle(context, &model, &o);
  if (o.save) check(tg_save(bundle, o.save, "native=on"));
  for (char **path = o.pictures; *path; ++path) classify(device, bundle, *path, &o);
  check(tg_scope_end());
  return 0;
}
