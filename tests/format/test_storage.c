// Where saved data goes and where loaded data lies: files, borrowed bytes and streams.
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/folders.h"
#include "support/shipping.h"
#include "support/testing.h"

enum { megabyte = 1 << 20, streamed_tensors = 8, streamed_bytes = 4 * megabyte };

static const char* temporary_path(const char* name) { return text("%s/%s", new_folder(), name); }

// A figure from the kernel's status of this process, in bytes.
static int64_t status_bytes(const char* name) {
  FILE* status = fopen("/proc/self/status", "r");
  assert_non_null(status);
  char line[256];
  int64_t kibibytes = -1;
  while (fgets(line, sizeof line, status)) {
    if (!strncmp(line, name, strlen(name))) kibibytes = strtoll(line + strlen(name) + 1, NULL, 10);
  }
  fclose(status);
  assert_true(kibibytes >= 0);
  return kibibytes * 1024;
}

// Gives the resident memory now, from which the peak then starts again.
static int64_t restart_peak(void) {
  FILE* control = fopen("/proc/self/clear_refs", "w");
  assert_non_null(control);
  fputs("5", control);
  assert_int_equal(fclose(control), 0);
  return status_bytes("VmRSS");
}

static int64_t peak_above(int64_t start) { return status_bytes("VmHWM") - start; }

// Tensor i is named "i", and every byte of it is i + 1.
static tg_dict* byte_tensors(int count, int64_t bytes) {
  tg_dict* all = tg_dict_new();
  for (int i = 0; i < count; i++) {
    tg_tensor* x = tg_empty(cpu, TG_UINT8, &bytes, 1);
    memset(pointer_of(x), i + 1, (size_t)bytes);
    assert_ok(tg_dict_set(all, text("%d", i), x));
  }
  return all;
}

static void check_byte_tensors(tg_dict* all, int count, int64_t bytes) {
  assert_good(all);
  assert_int_equal(tg_dict_size(all), count);
  for (int i = 0; i < count; i++) {
    tg_tensor* x = tg_dict_get(all, text("%d", i));
    assert_shape(x, bytes);
    const uint8_t* data = pointer_of(x);
    assert_int_equal(data[0], i + 1);
    assert_int_equal(memcmp(data, data + 1, (size_t)bytes - 1), 0);
  }
}

// The buffers follow each other in a file of their own.
typedef struct Stream {
  FILE *main, *buffers;
  size_t next_buffer;
} Stream;

static tg_error* moved(bool all) {
  return all ? NULL : tg_error_new(TG_ERR_IO, "the line dropped");
}

static tg_error* write_main(void* user, const void* data, size_t size) {
  return moved(fwrite(data, 1, size, ((Stream*)user)->main) == size);
}

static tg_error* read_main(void* user, void* out, size_t size) {
  return moved(fread(out, 1, size, ((Stream*)user)->main) == size);
}

static tg_error* write_buffer(void* user, size_t index, const void* data, size_t size) {
  Stream* stream = user;
  return moved(index == stream->next_buffer++ && fwrite(data, 1, size, stream->buffers) == size);
}

static tg_error* read_buffer(void* user, size_t index, void* out, size_t size) {
  Stream* stream = user;
  return moved(index == stream->next_buffer++ && fread(out, 1, size, stream->buffers) == size);
}

static void close_file(void* file) { fclose(file); }

static Stream stream_at(const char* path, const char* mode) {
  Stream stream = {fopen(path, mode), fopen(text("%s.buffers", path), mode), 0};
  assert_true(stream.main && stream.buffers);
  defer(close_file, stream.main);
  defer(close_file, stream.buffers);
  return stream;
}

static void load_streamed_tensors(const char* path) {
  Stream in = stream_at(path, "r");
  int64_t start = restart_peak();
  tg_dict* loaded = tg_load_stream(cpu, read_main, read_buffer, &in, NULL);
  assert_true(peak_above(start) < (streamed_tensors + 1) * streamed_bytes);
  check_byte_tensors(loaded, streamed_tensors, streamed_bytes);
  assert_counter("peak_bytes", streamed_tensors * streamed_bytes);
}

TEST(save_streams_large_buffers) {
  if (file_to_continue()) {
    // The file holds the stream's path.
    load_streamed_tensors(pointer_of(tg_load(cpu, file_to_continue(), NULL)));
    return;
  }
  use_context("allocator_cache=0");
  const char* path = temporary_path("stream");
  SCOPED {
    tg_dict* all = byte_tensors(streamed_tensors, streamed_bytes);
    Stream out = stream_at(path, "w");
    int64_t start = restart_peak();
    assert_ok(tg_save_stream(all, write_main, write_buffer, &out, NULL));
    assert_true(peak_above(start) < streamed_bytes);
    assert_between(ftell(out.main), 100, 1000);
    assert_int_equal(out.next_buffer, streamed_tensors);
  }
  SCOPED load_streamed_tensors(path);
  Stream in = stream_at(path, "r");
  assert_fails(tg_load_stream(cpu, read_main, NULL, &in, NULL), TG_ERR_FORMAT, "out of band");
  size_t size = strlen(path) + 1;
  continue_in_another_process(
      bytes_saved(tg_from_data(cpu, TG_UINT8, SHAPE((int64_t)size), path, size), NULL), true);
}

TEST(objects_follow_each_other_in_a_stream_and_its_errors_come_back) {
  const char* path = temporary_path("stream");
  SCOPED {
    Stream out = stream_at(path, "w");
    assert_ok(tg_save_stream(F32(1, 2), write_main, NULL, &out, NULL));
    assert_ok(tg_save_stream(F32(3), write_main, write_buffer, &out, "out_of_band=4"));
    assert_int_equal(out.next_buffer, 1);
  }
  Stream in = stream_at(path, "r");
  assert_values(tg_load_stream(cpu, read_main, NULL, &in, NULL), 1, 2);
  assert_values(tg_load_stream(cpu, read_main, read_buffer, &in, NULL), 3);
  assert_fails(tg_load_stream(cpu, read_main, NULL, &in, NULL), TG_ERR_IO, "the line dropped");
  assert_error(tg_save_stream(F32(1), write_main, NULL, &in, NULL), TG_ERR_IO, "the line dropped");
  assert_fails(tg_load_stream(cpu, NULL, NULL, NULL, NULL), TG_ERR_ARGUMENT, "read callback");
}

// TG_TEST_MEGABYTES=1024 gives the figures in docs/files.md.
TEST(weights_are_never_held_twice) {
  const char* asked = getenv("TG_TEST_MEGABYTES");
  const int count = 4;
  const int64_t total = (asked ? strtoll(asked, NULL, 10) : 64) * megabyte;
  // Enough for a sanitizer's own share, and far from a second copy.
  const int64_t allowed = 32 * megabyte;
  use_context("allocator_cache=0");
  const char* path = temporary_path("weights.tg");
  SCOPED {
    tg_dict* all = byte_tensors(count, total / count);
    int64_t start = restart_peak();
    assert_ok(tg_save(all, path, NULL));
    print_message("saving: %.1f MB beyond the tensors\n", (double)peak_above(start) / megabyte);
    assert_true(peak_above(start) < allowed);
  }
  static const char* const ways[] = {"map=on", "map=off"};
  for (size_t way = 0; way < COUNT(ways); way++) SCOPED {
      int64_t start = restart_peak();
      check_byte_tensors(tg_load(cpu, path, ways[way]), count, total / count);
      int64_t beyond = peak_above(start) - total;
      print_message("loading, %s: %.1f MB beyond\n", ways[way], (double)beyond / megabyte);
      assert_true(beyond < allowed);
      assert_counter("live_bytes", way == 0 ? 0 : total);
    }
}

JIT_FUNCTION(accumulate) {
  out[0] = sum_all(in[0]);
  return tg_assign(user, tg_add(user, in[0]));
}

// Assigns to tensors of 1, 2, 3 in each way that would write in place.
static void assign_in_every_way(tg_dict* loaded) {
  tg_tensor *whole = tg_dict_get(loaded, "whole"), *piece = tg_dict_get(loaded, "piece");
  tg_tensor *before = times(whole, 10), *state = tg_dict_get(loaded, "state");
  assert_values(before, 10, 20, 30);
  assert_ok(tg_assign(whole, plus(whole, 1)));
  assert_values(whole, 2, 3, 4);
  assert_ok(tg_assign(part(piece, 1, 2), F32(9)));
  assert_values(piece, 1, 9, 3);
  tg_tensor* sum = F32(0, 0, 0);
  tg_jit* jit = CAPTURED(accumulate, sum, NULL, F32(0, 0, 0));
  assert_ok(tg_assign(sum, state));
  assert_ok(tg_assign(state, F32(0, 0, 0)));
  assert_ok(tg_realize(TENSORS(sum, state)));
  CALL(jit, F32(1, 1, 1));
  assert_values(sum, 2, 3, 4);
}

static tg_dict* three_tensors(void) {
  return DICT({"whole", F32(1, 2, 3)}, {"piece", F32(1, 2, 3)}, {"state", F32(1, 2, 3)});
}

TEST(mapped_tensors_can_be_assigned_and_the_file_stays_as_it_was) {
  static const char* const names[] = {"model.tg", "model.safetensors"};
  for (size_t i = 0; i < COUNT(names); i++) {
    const char* path = temporary_path(names[i]);
    assert_ok(tg_save(three_tensors(), path, NULL));
    assign_in_every_way(tg_load(cpu, path, NULL));
    tg_dict* again = tg_load(cpu, path, NULL);
    assert_ok(tg_save(DICT({"new", F32(7)}), path, NULL));
    for (size_t k = 0; k < 3; k++)
      assert_values(tg_dict_get(again, tg_dict_name(again, k)), 1, 2, 3);
  }
}

TEST(borrowed_bytes_are_used_in_place_never_written_and_released_once) {
  tg_blob* file = SAVED_ALONE(three_tensors(), NULL);
  size_t size = tg_blob_size(file);
  char* bytes = memcpy(scratch(size + 1, 1), tg_blob_data(file), size);
  int releases = 0;
  SCOPED {
    tg_dict* loaded = tg_load_borrowed(cpu, bytes, size, count_release, &releases, NULL);
    assert_between((char*)pointer_of(tg_dict_get(loaded, "piece")) - bytes, 64, (double)size);
    assert_int_equal(releases, 0);
    assign_in_every_way(loaded);
  }
  assert_int_equal(releases, 1);
  assert_memory_equal(bytes, tg_blob_data(file), size);
  assert_fails(tg_load_borrowed(cpu, bytes, size - 1, count_release, &releases, NULL),
               TG_ERR_FORMAT);
  assert_fails(tg_load_borrowed(NULL, bytes, size, count_release, &releases, NULL),
               TG_ERR_ARGUMENT);
  assert_int_equal(releases, 3);
  memmove(bytes + 1, bytes, size);
  assert_values(tg_dict_get(tg_load_borrowed(cpu, bytes + 1, size, NULL, NULL, NULL), "state"), 1,
                2, 3);
}

TEST(a_file_is_known_by_its_content_and_written_by_its_name) {
  const char *path = temporary_path("a.safetensors"), *renamed = temporary_path("a.tg");
  assert_error(tg_save(F32(1), path, NULL), TG_ERR_ARGUMENT, "dict of tensors");
  assert_ok(tg_save(DICT({"w", tg_neg(F32(1, 2))}), path, NULL));
  assert_int_equal(rename(path, renamed), 0);
  assert_contains(tg_blob_data(tg_inspect(renamed, NULL)), "\"format\":\"safetensors\"");
  assert_values(tg_dict_get(tg_load(cpu, renamed, NULL), "w"), -1, -2);
  assert_fails(tg_load(cpu, path, NULL), TG_ERR_IO, "a.safetensors");
  assert_fails(tg_load_bytes(cpu, "some plain text", 15, NULL), TG_ERR_FORMAT, "neither");
}

TEST(a_full_disk_leaves_the_old_file_whole) {
  const char* path = temporary_path("model.tg");
  assert_ok(tg_save(F32(1, 2), path, NULL));
  tg_dict* large = byte_tensors(2, megabyte);
  struct rlimit before;
  assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){megabyte, before.rlim_max}), 0);
  tg_error* error = tg_save(large, path, NULL);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
  assert_error(error, TG_ERR_IO, "model.tg");
  assert_values(tg_load(cpu, path, NULL), 1, 2);
}

TEST(a_crash_leaves_a_whole_file) {
  const char* path = temporary_path("model.tg");
  tg_dict* all = byte_tensors(4, megabyte);
  assert_ok(tg_save(all, path, NULL));
  for (useconds_t delay = 500; delay < 20000; delay *= 3) SCOPED {
      pid_t child = fork();
      assert_true(child >= 0);
      while (child == 0) tg_release(tg_save(all, path, NULL));
      usleep(delay);
      assert_int_equal(kill(child, SIGKILL), 0);
      assert_int_equal(waitpid(child, NULL, 0), child);
      check_byte_tensors(tg_load(cpu, path, NULL), 4, megabyte);
    }
}

int main(void) { return run_all_tests(); }
