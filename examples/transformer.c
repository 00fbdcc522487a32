/* Runs the model that transformer.py saved, and checks that it gives what it gave in Python.
 * Usage: transformer MODEL.tg SAMPLES.safetensors */
#include <stdio.h>
#include <tg.h>

static tg_error *count_differences(const char *model_path, const char *samples_path,
                                   double *differences) {
  tg_device *device = tg_device_get(tg_context_new(NULL), NULL);
  tg_jit *model = tg_load(device, model_path, NULL);
  tg_dict *samples = tg_load(device, samples_path, NULL);
  tg_tensor *digits = tg_dict_get(samples, "digits");
  tg_tensor *logits = NULL;
  tg_error *error = tg_jit_call(model, &digits, 1, &logits, 1);
  if (error != NULL) return error;
  return tg_item(tg_sum(tg_ne(logits, tg_dict_get(samples, "logits")), NULL, 0, false),
                 differences);
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fprintf(stderr, "Usage: %s MODEL.tg SAMPLES.safetensors\n", argv[0]);
    return 2;
  }
  double differences = 0;
  tg_error *error = tg_scope_begin();
  if (error == NULL) error = count_differences(argv[1], argv[2], &differences);
  const bool failed = error != NULL;
  if (failed) {
    fprintf(stderr, "%s\n", tg_error_message(error));
  } else {
    printf("%.0f outputs differ from Python's\n", differences);
  }
  tg_release(tg_scope_end());
  return failed || differences > 0;
}
