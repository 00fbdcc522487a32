#include "fuzz/calls/session.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace fuzz {
namespace {

// Few enough that a step often meets what the one before it made.
constexpr size_t most_held = 32;
constexpr int64_t most_elements = 600;

}  // namespace

bool is_a(std::string_view kind, void* handle) {
  return handle != nullptr && kind == tg_kind_of(handle);
}

Run::Run(Tally& counts) : tally(counts), traces(std::getenv("TG_TEST_TRACE") != nullptr) {}

void Run::note(const std::string& line) {
  if (traces) {
    static_cast<void>(std::fprintf(stderr, "%s\n", line.c_str()));
  } else if (fault.empty()) {
    notes += line + '\n';
  }
}

void Run::blame(const std::string& what) {
  if (fault.empty()) fault = what;
  steps_left = 0;
}

std::string Run::label(void* handle) {
  if (handle == nullptr) return "NULL";
  std::string text = '#' + std::to_string(numbers[handle]) + ' ';
  if (!is_a("tensor", handle)) return text + tg_kind_of(handle);
  auto* x = static_cast<tg_tensor*>(handle);
  text.append(name_of(tg_dtype_of(x))).append("(");
  for (int axis = 0; axis < tg_ndim(x); ++axis) {
    text.append(axis > 0 ? ", " : "").append(std::to_string(tg_dim(x, axis)));
  }
  return text + ')';
}

Session::Session(Run& shared, tg_context* home, tg_device* place, int nesting)
    : run(shared), context(home), device(place), depth(nesting) {}

Session::~Session() {
  while (!held_.empty()) drop_one();
}

void Session::step(uint64_t seed, const std::function<void()>& body) {
  dice = Dice(seed);
  const bool is_scoped = dice.one_in(2);
  if (is_scoped) judge("tg_scope_begin", tg_scope_begin());
  body();
  // Releasing a handle takes it out of its scope.
  for (void* handle : std::exchange(passing_, {})) {
    if (!is_scoped || dice.one_in(4)) tg_release(handle);
  }
  if (is_scoped) judge("tg_scope_end", tg_scope_end());
  while (held_.size() > most_held) drop_one();
}

void Session::judge(std::string_view call, tg_error* error) {
  if (error == nullptr) return;
  passing_.push_back(error);
  const std::string message = tg_error_message(error);
  run.note(std::string(call) + " refused: " + message);
  const tg_code code = tg_error_code(error);
  if (code == TG_OK || code == TG_ERR_INTERNAL) run.blame("an internal error: " + message);
  // Which would leave the kernels untested.
  if (message.find("cannot load the compiler") != message.npos) run.blame(message);
  if (message.empty() || message.ends_with(' ')) run.blame("an error names no cause: " + message);
}

bool Session::passes(std::string_view call, tg_error* error) {
  ++run.tally.calls;
  if (error != nullptr) ++run.tally.refused;
  if (error == nullptr) run.note(std::string(call) + " passed");
  judge(call, error);
  return error == nullptr;
}

void Session::take(std::string_view call, void* handle) {
  if (handle == nullptr) return run.blame(std::string(call) + " gave NULL");
  passing_.push_back(handle);
  run.numbers[handle] = static_cast<int>(run.tally.calls);
  if (is_a("error", handle)) {
    passes(call, tg_check(handle));
  } else {
    ++run.tally.calls;
    run.note(std::string(call) + " gave " + run.label(handle));
  }
}

Document Session::description(void* handle) {
  tg_blob* text = made("tg_describe", tg_describe(handle, nullptr));
  Document document = parse(text);
  if (!document && is_a("blob", text)) run.blame("a description is no JSON");
  return document;
}

bool Session::is_cheap(void* handle) {
  if (!is_a("tensor", handle)) return !dice.gave_huge();
  const int64_t elements = tg_numel(static_cast<tg_tensor*>(handle));
  if (elements > 0 && !dice.gave_huge()) return elements <= most_elements;
  const Document graph = description(handle);
  return graph && is_small(graph.get());
}

void Session::keep(void* handle) {
  if (handle == nullptr || (is_a("error", handle) && !dice.one_in(8))) return;
  if (is_cheap(handle)) held_.push_back(tg_retain(handle));
}

bool Session::is_new(void* handle) const { return std::ranges::count(passing_, handle) > 0; }

void Session::drop_one() {
  if (held_.empty()) return;
  const auto place = held_.begin() + dice.between(0, std::ssize(held_) - 1);
  void* handle = *place;
  held_.erase(place);
  run.note("releasing " + run.label(handle));
  tg_release(handle);
}

void* Session::find(const std::function<bool(void*)>& fits) {
  std::vector<void*> found;
  std::ranges::copy_if(held_, std::back_inserter(found), fits);
  if (found.empty()) return nullptr;
  return dice.one_in(2) ? found.back() : dice.pick(found);
}

void* Session::find(std::string_view kind) {
  return find([&](void* handle) { return is_a(kind, handle); });
}

}  // namespace fuzz
