// The handles that a sequence of calls holds, and the checks of what each call gives.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "fuzz/calls/calls.h"
#include "fuzz/calls/dice.h"
#include "fuzz/description.h"

namespace fuzz {

// What a sequence shares with the functions that its JITs call.
struct Run {
  explicit Run(Tally& counts);

  void note(const std::string& line);
  // Ends the sequence. Only the first fault is kept.
  void blame(const std::string& what);
  // As "#3 float32(2, 3)", for the notes.
  std::string label(void* handle);

  Tally& tally;
  bool traces;
  std::string notes;
  std::string fault;
  std::map<void*, int> numbers;
  int steps_left = 400;  // JITs call each other, so the input's length is no bound
  int releases_due = 0;  // callbacks that libtg has yet to call
  int64_t length = 3;    // the present value of the variable "n"
  tg_device* reference = nullptr;
  std::vector<tg_context*> watched;  // retained, to read their counters at the end
};

class Session {
 public:
  // Borrows the context and the device, where most tensors are made.
  Session(Run& shared, tg_context* home, tg_device* place, int nesting);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // The handles that `body` makes end with it, by a scope or one by one, unless they are kept.
  void step(uint64_t seed, const std::function<void()>& body);

  // These take over what a call gave, until the step ends.
  bool passes(std::string_view call, tg_error* error);
  template <class Handle>
  Handle* made(std::string_view call, Handle* handle) {
    take(call, handle);
    return handle;
  }

  // Holds the handle for later steps, unless it is a tensor that is slow to compute.
  void keep(void* handle);
  void drop_one();
  // A handle that is held and fits, more often a recent one; null if there is none.
  void* find(const std::function<bool(void*)>& fits);
  void* find(std::string_view kind);
  // Whether this step made it, so that it may be in the step's scope.
  bool is_new(void* handle) const;
  const std::vector<void*>& held() const { return held_; }
  Document description(void* handle);

  Run& run;
  tg_context* const context;
  tg_device* const device;
  const int depth;  // of functions within functions
  Dice dice{0};

 private:
  void take(std::string_view call, void* handle);
  void judge(std::string_view call, tg_error* error);
  bool is_cheap(void* handle);

  std::vector<void*> held_;
  std::vector<void*> passing_;
};

bool is_a(std::string_view kind, void* handle);

// For a function with a Session `s`.
#define MADE(call) s.made(#call, call)
#define PASSES(call) s.passes(#call, call)

}  // namespace fuzz
