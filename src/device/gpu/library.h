// A driver's shared library, opened at run time so that libtg.so links none.
#pragma once

#include <span>
#include <string>

namespace tg {

// It is never closed: drivers start threads and do not survive being unloaded.
class Library {
 public:
  // The first of the files that opens. If none does, Code::Device says so of `what`.
  Library(const char* what, std::span<const std::string> files);

  // Refuses a name that the library lacks.
  void* symbol(const char* name) const;
  // Loads a file from the library's own folder, if it is there.
  void load_neighbour(const std::string& file) const;

 private:
  void* handle_ = nullptr;
  std::string file_;
};

template <class Signature>
class Entry;

// One function of a library, with its name for errors.
template <class Result, class... Parameters>
class Entry<Result(Parameters...)> {
 public:
  Entry(const Library& library, const char* name)
      : name_(name), function_(reinterpret_cast<Result (*)(Parameters...)>(library.symbol(name))) {}

  const char* name() const { return name_; }
  Result operator()(Parameters... arguments) const { return function_(arguments...); }

 private:
  const char* name_;
  Result (*function_)(Parameters...);
};

}  // namespace tg
