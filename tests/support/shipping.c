#define _GNU_SOURCE

#include "support/shipping.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/testing.h"

tg_jit* captured(tg_jit* jit, tg_tensor* const* in, size_t count) {
  for (int i = 0; i < 2; i++) assert_ok(call_error(jit, in, count));
  return jit;
}

tg_blob* bytes_saved(void* handle, const char* options) {
  tg_blob* file = tg_save_bytes(handle, options);
  assert_good(file);
  return file;
}

void* try_loading(tg_blob* file, const char* options) {
  return tg_load_bytes(cpu, tg_blob_data(file), tg_blob_size(file), options);
}

void* loaded_from(tg_blob* file, const char* options) {
  void* handle = try_loading(file, options);
  assert_good(handle);
  return handle;
}

tg_blob* end_scope_saving(void* handle, const char* options) {
  tg_blob* file = tg_retain(bytes_saved(handle, options));
  end_scope();
  defer(tg_release, file);
  return file;
}

static void delete_json(void* json) { cJSON_Delete(json); }

const cJSON* objects_in(tg_blob* file) {
  tg_blob* listing = tg_inspect_bytes(tg_blob_data(file), tg_blob_size(file), NULL);
  assert_good(listing);
  cJSON* json = cJSON_Parse(tg_blob_data(listing));
  assert_non_null(json);
  defer(delete_json, json);
  return json_array(json, "objects");
}

JIT_FUNCTION(training_step) {
  const Trainer* trainer = user;
  tg_tensor* x = tg_relu(tg_matmul(in[0], trainer->hidden));
  x = tg_mul(x, tg_gt(tg_rand(cpu, TG_FLOAT32, SHAPE(8, 16)), number(0.25)));
  out[0] = tg_cross_entropy(tg_matmul(x, trainer->output), in[1], NULL);
  TRY(tg_backward(out[0]));
  TRY(tg_optimizer_step(trainer->optimizer));
  return tg_optimizer_zero_grad(trainer->optimizer);
}

Trainer* new_trainer(const char* options) {
  Trainer* trainer = scratch(1, sizeof *trainer);
  assert_ok(tg_seed(context, 7));
  trainer->hidden = tg_randn(cpu, TG_FLOAT32, SHAPE(4, 16));
  trainer->output = tg_randn(cpu, TG_FLOAT32, SHAPE(16, 3));
  trainer->optimizer = tg_adam(TENSORS(trainer->hidden, trainer->output), 0.05, NULL);
  trainer->step = jit_of(training_step, trainer, options);
  tg_dict* weights = DICT({"hidden", trainer->hidden}, {"output", trainer->output});
  assert_ok(tg_jit_name_state(trainer->step, weights));
  assert_ok(tg_jit_name_state(trainer->step, tg_optimizer_state(trainer->optimizer)));
  return trainer;
}

double* train(tg_jit* step, int first, int last) {
  double* losses = scratch((size_t)(last - first), sizeof *losses);
  for (int batch = first; batch < last; batch++) SCOPED {
      restart_noise((uint64_t)batch + 1);
      tg_tensor* labels = I32(0, 1, 2, batch % 3, 0, 1, 2, 0);
      losses[batch - first] = item(CALL(step, noise(TG_FLOAT32, SHAPE(8, 4)), labels));
    }
  return losses;
}

static void remove_path(void* path) { remove(path); }

static int create(const char* path) {
  int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0700);
  assert_true(file >= 0);
  defer(remove_path, (void*)path);
  return file;
}

static void copy_library_to(const char* folder) {
  Dl_info library;
  assert_true(dladdr(tg_version(), &library));
  int from = open(library.dli_fname, O_RDONLY);
  int to = create(text("%s%s", folder, strrchr(library.dli_fname, '/')));
  ssize_t sent = 1;
  while (sent > 0) sent = sendfile(to, from, NULL, 1 << 30);
  assert_int_equal(sent, 0);
  close(from);
  close(to);
}

void continue_test(const char* name, tg_blob* file, bool plugin) {
  char* folder = (char*)text("%s/tg-shipping-XXXXXX", getenv("TMPDIR") ?: "/tmp");
  assert_non_null(mkdtemp(folder));
  defer(remove_path, folder);
  const char* path = text("%s/saved.tg", folder);
  int saved = create(path);
  assert_int_equal(write(saved, tg_blob_data(file), tg_blob_size(file)), tg_blob_size(file));
  close(saved);
  if (!plugin) copy_library_to(folder);

  // The first of two settings counts, except for the dynamic loader.
  size_t inherited = 0;
  while (environ[inherited]) inherited++;
  const char** settings = scratch(inherited + 4, sizeof *settings);
  settings[0] = text("TG_TEST_FILTER=%s", name);
  settings[1] = text("TG_TEST_CONTINUE=%s", path);
  memcpy(settings + 2, environ, inherited * sizeof *settings);
  if (!plugin) settings[inherited + 2] = text("LD_LIBRARY_PATH=%s", folder);
  char* arguments[] = {program_invocation_name, NULL};
  pid_t child = 0;
  int status = 0;
  assert_int_equal(posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, (char**)settings),
                   0);
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

const char* file_to_continue(void) { return getenv("TG_TEST_CONTINUE"); }
