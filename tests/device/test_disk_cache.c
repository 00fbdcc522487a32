// The disk cache of compiled kernels. Each context has its own memory cache, so a new one stands in
// for a new process.
#define _GNU_SOURCE
#include <glob.h>
#include <link.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/folders.h"
#include "support/testing.h"

typedef struct Counts {
  int64_t compiled, hits;
  tg_code code;
} Counts;

// Runs one kernel, which differs for each size, in a new context.
static Counts run_kernel(const char* options, int64_t size) {
  tg_scope_begin();
  tg_context* own = tg_context_new(options);
  float in[64], out[64];
  for (int i = 0; i < size; i++) in[i] = (float)i;
  size_t bytes = (size_t)size * sizeof(float);
  tg_tensor* x = tg_from_data(tg_device_get(own, "CPU"), TG_FLOAT32, &size, 1, in, bytes);
  tg_code code = tg_error_code(tg_read(tg_mul(x, x), out, bytes));
  for (int i = 0; i < size && code == TG_OK; i++) {
    if (out[i] != (float)(i * i)) code = TG_ERR_INTERNAL;
  }
  Counts counts = {tg_counter(own, "kernels_compiled"), tg_counter(own, "disk_cache_hits"), code};
  tg_scope_end();
  return counts;
}

#define assert_counts(counts, want_compiled, want_hits) \
  do {                                                  \
    Counts got = counts;                                \
    assert_int_equal(got.code, TG_OK);                  \
    assert_int_equal(got.compiled, want_compiled);      \
    assert_int_equal(got.hits, want_hits);              \
  } while (0)
#define assert_miss(options, size) assert_counts(run_kernel(options, size), 1, 0)
#define assert_hit(options, size) assert_counts(run_kernel(options, size), 0, 1)

static const char* own_folder(const char* folder) {
  return text("%s/kernels-%u", folder, geteuid());
}

static void free_listing(void* listing) { globfree(listing); }

static glob_t* entries(const char* folder) {
  glob_t* found = scratch(1, sizeof *found);
  glob(text("%s/*", own_folder(folder)), 0, NULL, found);
  defer(free_listing, found);
  return found;
}

static const char* only_entry(const char* folder) {
  glob_t* found = entries(folder);
  assert_int_equal(found->gl_pathc, 1);
  return found->gl_pathv[0];
}

static struct stat status_of(const char* path) {
  struct stat status;
  assert_int_equal(stat(path, &status), 0);
  return status;
}

// Starts this program again, for `main` to run kernels in.
static pid_t start(const char* role, const char* options) {
  pid_t child = fork();
  assert_true(child >= 0);
  if (child > 0) return child;
  execl("/proc/self/exe", "test_disk_cache", role, options, (char*)NULL);
  _exit(EXIT_FAILURE);
}

static void assert_succeeds(pid_t child) {
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

TEST(a_second_process_needs_no_llvm) {
  const char* options = text("cache=%s", new_folder());
  assert_miss(options, 5);
  assert_succeeds(start("hit", options));
}

TEST(the_cache_serves_a_context_without_a_compiler) {
  const char* options = text("cache=%s", new_folder());
  assert_miss(options, 5);
  assert_hit(text("%s compiler=off", options), 5);
  assert_int_equal(run_kernel(text("%s compiler=off", options), 6).code, TG_ERR_UNSUPPORTED);
  assert_int_equal(run_kernel("cache=off compiler=off", 5).code, TG_ERR_UNSUPPORTED);
}

TEST(other_code_for_the_same_kernel_is_kept_apart) {
  const char* options = text("cache=%s", new_folder());
  assert_miss(options, 64);
  assert_miss(text("%s vectorize=off", options), 64);
  assert_hit(text("%s threads=3", options), 64);
}

TEST(an_entry_under_another_kernels_name_is_a_miss) {
  const char *first = new_folder(), *second = new_folder();
  assert_miss(text("cache=%s", first), 5);
  assert_miss(text("cache=%s", second), 6);
  assert_int_equal(rename(only_entry(first), only_entry(second)), 0);
  assert_miss(text("cache=%s", second), 6);
}

TEST(a_damaged_entry_is_compiled_again_and_replaced) {
  const char* folder = new_folder();
  const char* options = text("cache=%s threads=1", folder);
  assert_miss(options, 5);
  const char* path = only_entry(folder);
  const long size = status_of(path).st_size;
  const long places[] = {0, size / 2, size - 20, size - 16, size - 1};
  for (size_t i = 0; i < COUNT(places); i++) {
    FILE* file = fopen(path, "r+b");
    assert_non_null(file);
    fseek(file, places[i], SEEK_SET);
    int byte = fgetc(file);
    fseek(file, places[i], SEEK_SET);
    fputc(byte ^ 1, file);
    fclose(file);
    assert_miss(options, 5);
    assert_int_equal(truncate(path, places[i]), 0);
    assert_miss(options, 5);
    assert_hit(options, 5);
  }
  assert_int_equal(unlink(path), 0);
  assert_int_equal(mkfifo(path, 0600), 0);
  assert_miss(options, 5);
  assert_hit(options, 5);
}

TEST(an_unwritable_cache_costs_time_only) {
  const char* folder = new_folder();
  fclose(fopen(text("%s/file", folder), "w"));
  assert_miss(text("cache=%s/file/below", folder), 5);
  assert_miss(text("cache=%s/file/below", folder), 5);
  assert_succeeds(start("full", text("cache=%s", folder)));
  assert_int_equal(entries(folder)->gl_pathc, 0);
}

TEST(what_others_could_have_written_is_not_run) {
  const char* folder = text("%s/made/here", new_folder());
  const char* options = text("cache=%s", folder);
  const mode_t mask = umask(0);
  assert_miss(options, 5);
  umask(mask);
  assert_int_equal(status_of(own_folder(folder)).st_mode & 0777, 0700);
  assert_int_equal(status_of(only_entry(folder)).st_mode & 0777, 0600);

  assert_int_equal(chmod(only_entry(folder), 0620), 0);
  assert_miss(options, 5);
  assert_int_equal(chmod(own_folder(folder), 0702), 0);
  assert_miss(options, 5);
  assert_int_equal(chmod(own_folder(folder), 0700), 0);
  assert_hit(options, 5);

  assert_int_equal(rename(own_folder(folder), text("%s/elsewhere", folder)), 0);
  assert_int_equal(symlink("elsewhere", own_folder(folder)), 0);
  assert_miss(options, 5);
}

TEST(the_kernels_used_longest_ago_make_room) {
  const char* folder = new_folder();
  const char* options = text("cache=%s cache_limit=32K", folder);
  assert_miss(options, 2);
  const char* stranger = text("%s/notes.txt", own_folder(folder));
  fclose(fopen(stranger, "w"));
  for (int size = 3; size < 16; size++) {
    assert_miss(options, size);
    // A file's time is coarser than a fast machine's compile.
    usleep(11000);
    assert_hit(options, 2);
    glob_t* found = entries(folder);
    int64_t bytes = 0;
    for (size_t i = 0; i < found->gl_pathc; i++) bytes += status_of(found->gl_pathv[i]).st_size;
    assert_between(bytes, 1, 32 << 10);
  }
  assert_hit(options, 15);
  assert_miss(options, 3);
  assert_int_equal(access(stranger, F_OK), 0);

  const char* only_read = text("cache=%s cache_limit=0", folder);
  assert_miss(only_read, 40);
  assert_miss(only_read, 40);
  assert_hit(only_read, 2);
}

TEST(processes_may_fill_and_trim_one_cache_at_once) {
  const char* options = text("cache=%s cache_limit=24K threads=1", new_folder());
  pid_t children[4];
  for (size_t i = 0; i < COUNT(children); i++) children[i] = start("many", options);
  for (size_t i = 0; i < COUNT(children); i++) assert_succeeds(children[i]);
}

TEST(the_environment_chooses_the_folder) {
  const char* folder = new_folder();
  setenv("HOME", folder, 1);
  setenv("XDG_CACHE_HOME", "relative", 1);
  assert_miss(NULL, 5);
  assert_int_not_equal(access(text("%s/.cache", folder), F_OK), 0);
  unsetenv("TG_CACHE");
  assert_miss(NULL, 5);
  only_entry(text("%s/.cache/libtg", folder));
  setenv("XDG_CACHE_HOME", folder, 1);
  assert_miss("cache=on", 5);
  only_entry(text("%s/libtg", folder));
  setenv("TG_CACHE", text("%s/with space", folder), 1);
  assert_miss(NULL, 5);
  only_entry(text("%s/with space", folder));
  assert_miss("cache=off", 5);
  setenv("TG_CACHE", "off", 1);
  assert_fails(tg_context_new("cache=false"), TG_ERR_ARGUMENT, "false", "off", "folder");
}

static int is_llvm(struct dl_phdr_info* library, UNUSED size_t size, UNUSED void* user) {
  return strstr(library->dlpi_name, "libtg-llvm") || strstr(library->dlpi_name, "libLLVM");
}

static bool play(const char* role, const char* options) {
  if (strcmp(role, "hit") == 0) {
    Counts counts = run_kernel(options, 5);
    return counts.code == TG_OK && counts.hits == 1 && !dl_iterate_phdr(is_llvm, NULL);
  }
  struct rlimit usual;
  if (getrlimit(RLIMIT_FSIZE, &usual) != 0) return false;
  const struct rlimit full = {100, usual.rlim_max};
  if (strcmp(role, "full") == 0 && setrlimit(RLIMIT_FSIZE, &full) != 0) return false;
  for (int i = 0; i < 24; i++) {
    if (run_kernel(options, 2 + i % 8).code != TG_OK) return false;
  }
  return setrlimit(RLIMIT_FSIZE, &usual) == 0;  // a build for coverage writes its counts at exit
}

int main(int argc, char** argv) { return argc == 3 ? !play(argv[1], argv[2]) : run_all_tests(); }
