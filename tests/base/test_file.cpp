// Mapping files, and replacing them so that the old one survives any failure.
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "support/cmocka_cpp.h"
#include "support/working_folder.h"

namespace tg {
namespace {

namespace fs = std::filesystem;

void put(const std::string& path, std::string_view text) {
  FileReplacement file(path);
  file.write_text(text);
  file.commit();
}

std::string text_in(const SharedBytes& file) {
  return {reinterpret_cast<const char*>(file.bytes.data()), file.bytes.size()};
}

template <class Body>
bool refuses(const Body& body, std::string_view cause) {
  try {
    body();
  } catch (const Error& error) {
    return error.code() == Code::Io && std::string_view(error.what()).find(cause) != cause.npos;
  }
  return false;
}

void writes_of_any_size_arrive_in_order(void**) {
  std::string expected;
  FileReplacement file("a");
  for (const size_t size : {1, 0, 70000, 3, 65536, 65535, 2}) {
    const std::string part(size, static_cast<char>('a' + size % 26));
    file.write_text(part);
    expected += part;
  }
  assert_false(fs::exists("a"));
  file.commit();
  assert_true(text_in(map_file("a")) == expected);
}

void a_crash_leaves_the_old_file(void**) {
  put("a", "old");
  const pid_t child = fork();
  if (child == 0) {
    FileReplacement file("a");
    file.write_text(std::string(1 << 20, 'x'));
    raise(SIGKILL);
  }
  int status = 0;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_true(WIFSIGNALED(status));
  assert_true(text_in(map_file("a")) == "old");
}

void a_full_disk_leaves_the_old_file_and_nothing_else(void**) {
  put("a", "old");
  rlimit before = {};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small = {100, before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  const bool refused = refuses([] { put("a", std::string(101, 'x')); }, "\"a\"");
  setrlimit(RLIMIT_FSIZE, &before);
  assert_true(refused);
  assert_true(text_in(map_file("a")) == "old");
  assert_int_equal(std::distance(fs::directory_iterator("."), {}), 1);
}

void links_permissions_and_mappings_outlast_a_replacement(void**) {
  fs::create_directory("folder");
  fs::create_symlink("../a", "folder/link");
  put("folder/link", "old");
  fs::permissions("a", fs::perms::owner_all);
  const SharedBytes mapped = map_file("a");
  put("folder/link", "newer");
  assert_true(fs::is_symlink("folder/link"));
  assert_true(fs::status("a").permissions() == fs::perms::owner_all);
  assert_true(text_in(map_file("a")) == "newer");
  assert_true(text_in(mapped) == "old");
}

void only_regular_files_are_used(void**) {
  assert_int_equal(mkfifo("pipe", 0600), 0);
  assert_true(refuses([] { map_file("pipe"); }, "regular"));
  assert_true(refuses([] { put("pipe", "x"); }, "regular"));
  assert_true(refuses([] { map_file("."); }, "directory"));
  assert_true(refuses([] { put(".", "x"); }, "directory"));
  assert_true(refuses([] { map_file("absent"); }, "absent"));
  assert_true(refuses([] { put("absent/a", "x"); }, "absent/a"));
  assert_true(refuses([] { put("", "x"); }, "\"\""));
}

}  // namespace
}  // namespace tg

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_new_folder, remove_folder)

int main() {
  using namespace tg;
  const CMUnitTest tests[] = {
      IN_FOLDER(writes_of_any_size_arrive_in_order),
      IN_FOLDER(a_crash_leaves_the_old_file),
      IN_FOLDER(a_full_disk_leaves_the_old_file_and_nothing_else),
      IN_FOLDER(links_permissions_and_mappings_outlast_a_replacement),
      IN_FOLDER(only_regular_files_are_used),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
