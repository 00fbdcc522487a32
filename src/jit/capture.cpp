#include "jit/capture.h"

#include <algorithm>

#include "base/error.h"
#include "base/lock.h"
#include "jit/trace.h"
#include "runtime/lower.h"
#include "runtime/realize.h"

namespace tg {
namespace {

// Each result's ancestors take a walk of its history. Once the walks have covered this many values
// in all, a result with a long history is taken to descend from everything.
constexpr int64_t most_walked = 1 << 19;
constexpr int64_t short_history = 64;

class Capture {
 public:
  Capture(const ContextPtr& context, const Signature& signature)
      : context_(context),
        trace_(context, std::ssize(signature.variables)),
        lowering_(signature.variables.size() + random_scalars) {
    recording_.arguments = signature.arguments;
    recording_.variables = signature.variables;
  }

  Recording run(const Tensors& arguments, bool strict,
                const std::function<NamedTensors(const Tensors&)>& function) {
    {
      CallFrame frame(*context_, &trace_, strict);
      const Tensors stand_ins = make_stand_ins(arguments);
      NamedTensors outputs = function(stand_ins);
      frame.pause(false);
      for (const TensorPtr& output : outputs.tensors) add_root(output->value(), absent);
      recording_.returned = outputs.tensors.size();
      recording_.output_names = std::move(outputs.names);
      note_arguments(stand_ins);
    }
    note_cells();
    note_kept();
    lower();
    recording_.differentiates = !trace_.gradient_uses.empty();
    recording_.draws = trace_.draws;
    recording_.reseeded = trace_.reseeded;
    recording_.mode_needed = trace_.mode.needed();
    recording_.mode_left = trace_.mode.left();
    return std::move(recording_);
  }

 private:
  Tensors make_stand_ins(const Tensors& arguments) {
    Tensors stand_ins;
    for (size_t i = 0; i < recording_.arguments.size(); ++i) {
      const auto& [type, size] = recording_.arguments[i];
      const ValuePtr entry =
          size ? weak_integer(*size, type.device) : placeholder_value(type, Origin::Argument);
      const TensorPtr& stand_in = stand_ins.emplace_back(Tensor::make(context_, entry));
      entries_.push_back(entry);
      recording_.places.push_back({.kind = Place::Kind::Argument, .argument = i});
      const bool marked = !arguments.empty() && arguments[i]->marked();
      recording_.marked.emplace_back(marked, marked);
      if (arguments.empty()) continue;
      trace_.link_gradient(stand_in->gradient_slot(), arguments[i]->gradient_slot(), i);
      stand_in->mark(marked);
    }
    return stand_ins;
  }

  int add_root(ValuePtr value, int place) {
    roots_.push_back(std::move(value));
    root_places_.push_back(place);
    return static_cast<int>(roots_.size()) - 1;
  }

  void write_place(size_t index, const ValuePtr& value) {
    Place& place = recording_.places[index];
    place.written = true;
    if (!value) return;
    place.output = add_root(value, static_cast<int>(index));
    if (is_float(value->type.dtype)) places_by_write_.emplace(value.get(), static_cast<int>(index));
  }

  void add_place(Place place, const ValuePtr& entry) {
    recording_.places.push_back(std::move(place));
    entries_.push_back(entry);
  }

  void note_arguments(const Tensors& stand_ins) {
    for (size_t i = 0; i < stand_ins.size(); ++i) {
      const ValuePtr last = stand_ins[i]->value();
      recording_.marked[i].second = stand_ins[i]->marked();
      if (last != entries_[i]) write_place(i, last);
    }
  }

  void note_cells() {
    const Lock lock(context_->graph_mutex);
    for (const Cell& cell : trace_.cells) {
      if (!cell.was_read && !cell.written) continue;
      if (cell.frozen && cell.written) refuse_frozen_state();
      // The cell's own two references are the last.
      const bool released = !cell.argument && cell.slot.use_count() == 2;
      if (released && cell.slot->holds_gradient && !cell.placeholder) continue;
      if (released && cell.was_read && cell.slot->serial < trace_.first_serial) {
        fail(Code::Jit, "the function read a tensor and then released it, so its next call would ",
             "read another, which a replay can't: update the tensor with tg_assign instead");
      }
      add_place({.kind = cell.argument ? Place::Kind::ArgumentGradient : Place::Kind::Outside,
                 .argument = cell.argument.value_or(0),
                 .outside = cell.argument ? nullptr : cell.slot,
                 .was_read = cell.was_read,
                 .type = cell.placeholder ? std::optional(cell.placeholder->type) : std::nullopt,
                 .frozen_version = cell.frozen ? std::optional(cell.version) : std::nullopt,
                 .marks = cell.source->marks},
                cell.placeholder);
      if (cell.written) write_place(recording_.places.size() - 1, cell.current);
    }
  }

  void note_kept() {
    const Lock lock(context_->graph_mutex);
    for (const std::weak_ptr<Slot>& made : trace_.owned) {
      const SlotPtr slot = made.lock();
      if (!slot || !slot->value()) continue;
      if (!slot->value()->traced) {
        if (is_float(slot->value()->type.dtype)) kept_constants_.insert(slot->value()->serial);
        continue;
      }
      add_place({.kind = Place::Kind::Kept, .kept = made}, nullptr);
      write_place(recording_.places.size() - 1, slot->value());
    }
  }

  // The data inside the function. What a graph brought along lazily is computed now, once. So is a
  // constant that outlives the function, since a gradient may be taken against it.
  Values settle_constants(const Values& roots) {
    const auto is_data = [&](const Value& value) {
      const bool old = value.serial < trace_.first_serial && !value.view && !value.inputs.empty();
      if (kept_constants_.contains(value.serial)) return true;
      return value.origin == Origin::Plain && !value.scalar && !value.size && (value.buffer || old);
    };
    Values data;
    {
      const Lock lock(context_->graph_mutex);
      const auto enter = [&](const Value& value) {
        return value.origin == Origin::Plain && !is_data(value);
      };
      for (const ValuePtr* value : values_in_order(roots, enter)) {
        if (is_data(**value)) data.push_back(*value);
      }
    }
    buffers_of(*context_, data);
    return data;
  }

  void lower() {
    Values roots = roots_;
    roots.insert(roots.end(), trace_.realized.begin(), trace_.realized.end());
    for (const ValuePtr& data : settle_constants(roots)) {
      add_place({.kind = Place::Kind::Constant, .constant = data}, data);
    }
    const Lock lock(context_->graph_mutex);
    for (size_t i = 0; i < entries_.size(); ++i) {
      const bool variable = i < recording_.arguments.size() && recording_.arguments[i].size;
      if (!entries_[i] || variable) continue;
      recording_.places[i].input = lowering_.add_input(entries_[i]);
      if (const auto uses = trace_.gradient_uses.find(entries_[i]->serial);
          uses != trace_.gradient_uses.end()) {
        recording_.places[i].gradient_uses = uses->second;
      }
      places_by_entry_[entries_[i].get()] = static_cast<int>(i);
    }
    const size_t known_inputs = lowering_.inputs().size();
    add_collectives();
    lowering_.add_all(roots);
    if (lowering_.inputs().size() != known_inputs) {
      fail(Code::Jit, "the function uses a placeholder that is not one of its arguments");
    }
    add_unused_realizes();

    std::vector<Output> outputs;
    for (size_t i = 0; i < roots_.size(); ++i) {
      const int donor =
          root_places_[i] == absent ? absent : recording_.places[root_places_[i]].input;
      outputs.push_back({.node = lowering_.node_of(*roots_[i]),
                         .device = roots_[i]->type.device,
                         .donor = donor == absent ? no_donor : donor});
      recording_.results.push_back(result_of(i));
    }
    list_all_new_ancestors();
    recording_.function = lowering_.finish(std::move(outputs));
    recording_.scalars = lowering_.scalars();
  }

  // In the order in which the function made them. Each follows the one before, so if the last is an
  // output, no simplification can drop any.
  void add_collectives() {
    Values collectives = trace_.realized;
    std::erase_if(collectives, [](const ValuePtr& value) { return !value->collective; });
    lowering_.add_all(collectives);
    if (!collectives.empty() && std::ranges::count(roots_, collectives.back()) == 0) {
      add_root(collectives.back(), absent);
    }
  }

  // What the function realized is computed by each replay, even if nothing uses it.
  void add_unused_realizes() {
    std::unordered_set<Node> used;
    const auto use = [&](const Nodes& nodes) {
      for (const Node& node :
           topological_order(nodes, [&](const Node& next) { return !used.contains(next); })) {
        used.insert(node);
      }
    };
    for (const ValuePtr& root : roots_) use({lowering_.node_of(*root)});
    for (auto value = trace_.realized.rbegin(); value != trace_.realized.rend(); ++value) {
      const Node& node = lowering_.node_of(**value);
      if (used.contains(node) || node.op() == Op::Param) continue;
      use({node});
      add_root(*value, absent);
    }
  }

  Result result_of(size_t index) {
    const ValuePtr& root = roots_[index];
    const int64_t limit = std::max(most_walked, walked_ + short_history);
    const auto enter = [&](const Value& value) {
      if (!value.passes_gradient()) return false;
      walked_ += std::ssize(value.inputs);
      return walked_ <= limit;
    };
    const std::vector<const ValuePtr*> history = values_in_order(std::span(&root, 1), enter);
    if (walked_ > limit) return {root->type, {every_input}};
    Result result = {root->type, {}};
    for (const ValuePtr* value : history) {
      const auto found = places_by_entry_.find(value->get());
      if (found != places_by_entry_.end() && is_float((*value)->type.dtype)) {
        result.ancestors.push_back(found->second);
      }
      if (*value != root || root_places_[index] == absent) add_writes_of(**value, result);
    }
    return result;
  }

  void add_writes_of(const Value& value, Result& result) const {
    const auto [first, end] = places_by_write_.equal_range(&value);
    for (auto write = first; write != end; ++write) result.new_ancestors.push_back(write->second);
  }

  // The first unlisted result names, for all of them, the new values that anything comes from.
  void list_all_new_ancestors() {
    const auto first = std::ranges::find_if(recording_.results, &Result::is_unlisted);
    if (first == recording_.results.end()) return;
    const std::vector<const ValuePtr*> history = values_in_order(roots_, &Value::passes_gradient);
    std::unordered_set<const Value*> used;
    for (size_t i = 0; i < recording_.returned; ++i) used.insert(roots_[i].get());
    for (const ValuePtr* value : history) {
      if (!(*value)->passes_gradient()) continue;
      for (const ValuePtr& input : (*value)->inputs) used.insert(input.get());
    }
    for (const ValuePtr* value : history) {
      if (used.contains(value->get())) add_writes_of(**value, *first);
    }
  }

  const ContextPtr& context_;
  Trace trace_;
  Lowering lowering_;
  Recording recording_;
  Values entries_;  // for each place, the value that the function saw in it at first
  std::unordered_map<const Value*, int> places_by_entry_;
  Values roots_;  // the function's outputs
  std::vector<int> root_places_;
  std::unordered_multimap<const Value*, int> places_by_write_;
  std::unordered_set<uint64_t> kept_constants_;  // their serials
  int64_t walked_ = 0;
};

}  // namespace

Recording capture(const ContextPtr& context, const Signature& signature, const Tensors& arguments,
                  bool strict, const std::function<NamedTensors(const Tensors&)>& function) {
  return Capture(context, signature).run(arguments, strict, function);
}

}  // namespace tg
