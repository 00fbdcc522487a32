// What a value was computed from, remembered cheaply once its history is gone. It lets a gradient
// that would have needed that history be an error instead of a wrong number.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace tg {

struct Value;

// Rises with each call, in any thread.
uint64_t next_serial();

struct Lineage {
  std::vector<uint64_t> serials;  // sorted
  // There were too many to list. Then any older value that went into a lineage no later than
  // `last_fed` may be among them; unless `marked` is set, only one that went in unmarked.
  bool many = false;
  uint64_t last_fed = 0;
  bool marked = false;  // one of them was a marked tensor
  bool through_jit = false;

  void add(Value& ancestor);
  // For a caller who knows better than the value whether it is a marked tensor's.
  void add(Value& ancestor, bool has_mark);
  void add(const Lineage& other);
};

using LineagePtr = std::shared_ptr<const Lineage>;

// Whether `ancestor` may be in the lineage of `value`.
bool may_descend_from(const Value& value, const Value& ancestor);

// Lets `value` be what lineages know as `stand_in`.
void take_identity(Value& value, const Value& stand_in);

// Once the marked tensors behind a value have moved on, its history can serve no gradient. Dropping
// it keeps a running average of weights, or a momentum, from holding every earlier step.
void drop_stale_history(Value& value);

// Adds the roots, and all that their histories and lineages hold.
void add_ancestry(Lineage& lineage, std::span<const std::shared_ptr<Value>> roots);

}  // namespace tg
