// What a capture yields: a pure function, where its inputs come from, and where its outputs go.
#pragma once

#include <optional>

#include "runtime/graph.h"
#include "schedule/schedule.h"

namespace tg {

constexpr int absent = -1;
constexpr size_t random_scalars = 2;  // the seed and the counter

// Something that the captured function read or wrote.
struct Place {
  enum class Kind : uint8_t {
    Argument,
    ArgumentGradient,
    Outside,   // a tensor, or a tensor's gradient, that the function did not make
    Constant,  // data that the function made
    Kept,      // a tensor that the function made, and that outlived it
  };
  Kind kind = Kind::Argument;
  size_t argument = 0;
  SlotPtr outside = nullptr;
  std::weak_ptr<Slot> kept = {};
  ValuePtr constant = nullptr;

  int input = absent;  // the function's
  // What must hold of it for a replay to be right.
  bool was_read = false;
  std::optional<Type> type = {};  // nothing for a gradient that was not there
  std::optional<uint64_t> frozen_version = {};
  std::optional<int> marks = {};  // nothing once there is no function whose work they could change
  unsigned gradient_uses = 0;     // bits of GradientUse

  bool written = false;
  int output = absent;  // the function's; absent for a gradient that was cleared

  bool is(GradientUse use) const { return (gradient_uses & static_cast<unsigned>(use)) != 0; }
};

constexpr int every_input = INT32_MAX;

struct Result {
  Type type;
  // The places that a gradient would reach from it, or only `every_input` if it may reach any.
  std::vector<int> ancestors;
  // The written places whose new values it would reach, each after those that it comes from. The
  // unlisted results have theirs in common, and the first of them holds the list.
  std::vector<int> new_ancestors = {};

  bool is_unlisted() const { return !ancestors.empty() && ancestors[0] == every_input; }
};

// The function's scalars are the arguments' variables, then the seed and counter of the first draw,
// then fixed numbers.
struct Recording {
  std::vector<ArgumentType> arguments;
  Nodes variables;
  Function function;
  Ints scalars;
  std::vector<Place> places;    // the arguments first
  std::vector<Result> results;  // for each of the function's outputs, the returned ones first
  Names output_names;
  size_t returned = 0;

  bool differentiates = false;
  // For each argument, whether it was marked before the call, and whether it was after.
  std::vector<std::pair<bool, bool>> marked;
  int64_t draws = 0;  // from the caller's place in the stream
  std::optional<RandomState> reseeded;
  // As ModeTrace gives them. A file holds neither: a loaded JIT runs as it was captured.
  std::optional<bool> mode_needed;
  std::optional<bool> mode_left;

  bool uses_random_stream() const { return draws > 0 || reseeded; }
  bool suits_mode(bool training) const { return mode_needed.value_or(training) == training; }
};

// For each of the function's inputs, the place that supplies it, if one does.
inline std::vector<int> places_of_inputs(const Recording& recording) {
  std::vector<int> places;
  for (int i = 0; i < std::ssize(recording.places); ++i) {
    const int input = recording.places[i].input;
    if (input == absent) continue;
    if (input >= std::ssize(places)) places.resize(input + 1, absent);
    places[input] = i;
  }
  return places;
}

}  // namespace tg
