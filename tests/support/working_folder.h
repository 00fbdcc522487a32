// A setup and a teardown for CMocka, with which a test in C++ runs in an empty folder of its own.
#pragma once

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string>

namespace tg {

inline int enter_new_folder(void**) {
  std::string path = std::filesystem::temp_directory_path() / "tg-test-XXXXXX";
  return mkdtemp(path.data()) != nullptr ? chdir(path.c_str()) : -1;
}

inline int remove_folder(void**) {
  const std::filesystem::path folder = std::filesystem::current_path();
  std::filesystem::current_path(folder.parent_path());
  std::filesystem::remove_all(folder);
  return 0;
}

}  // namespace tg
