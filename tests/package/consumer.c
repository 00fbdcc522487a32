// A user's program, in strict C99. It compiles a kernel, so the installed plugin must be found too.
#include <stdio.h>
#include <tg.h>

int main(void) {
  const float data[] = {1, -2, 3, 4};
  float y[4] = {0};
  tg_scope_begin();
  tg_device* cpu = tg_device_get(tg_context_new("cache=off"), "CPU");
  tg_tensor* x = tg_from_data(cpu, TG_FLOAT32, (int64_t[]){2, 2}, 2, data, sizeof data);
  tg_error* error = tg_read(tg_relu(tg_matmul(x, x)), y, sizeof y);
  if (error) {
    fprintf(stderr, "%s\n", tg_error_message(error));
    return 1;
  }
  printf("%s: %g %g %g %g\n", tg_version(), y[0], y[1], y[2], y[3]);
  tg_scope_end();
  return 0;
}
