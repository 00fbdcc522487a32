// The section CUTS. Data is saved without its history, but which other saved values were in it is
// kept, so that a gradient that would need the history is an error, and not a part of the answer.
#pragma once

#include <string>
#include <string_view>

#include "runtime/value.h"

namespace tg::format {

struct SavedValue {
  ValuePtr value;
  bool is_data = false;
  bool read = false;    // a saved lazy value has it as an input
  bool marked = false;  // a saved tensor that is marked holds it
};

// `saved` is the file's table of values. Time and bytes are in proportion to the values and their
// histories, even if each was computed from all those before it.
std::string write_cuts(std::span<const SavedValue> saved);

// Gives the values their lineages, and serials that rise from each ancestor to its descendants.
void read_cuts(std::string_view section, const Values& values);

}  // namespace tg::format
