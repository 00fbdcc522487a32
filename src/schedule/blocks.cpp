// Where each stage of a chain reads only the rows that the one before has just written, as in
// attention, the chain becomes the phases of one kernel. Its tasks are blocks of rows, and the
// large buffers between the stages shrink to a block's share, in scratch memory.
#include <algorithm>
#include <bit>
#include <cmath>
#include <list>
#include <map>

#include "base/checked.h"
#include "ir/traverse.h"
#include "schedule/expression.h"
#include "schedule/passes.h"

namespace tg {
namespace {

// A smaller buffer mostly stays in the cache as it is.
constexpr double least_buffer_in_caches = 2;
// A contraction reads all of its vector operand for each block, which so many rows pay for.
constexpr double least_rows = 24;
// A larger operand would come from memory again for each block.
constexpr double largest_operand_in_caches = 1.25;
// The blocks are the kernel's only tasks, so the threads need several each.
constexpr double least_blocks = 12;
// These bound the planning: each stage is tried against every open chain, which is planned anew.
constexpr size_t most_phases = 8;
constexpr size_t most_open_chains = 8;
constexpr int64_t cache_line = 64;

Nodes accesses_in(const Kernel& kernel) {
  Nodes accesses = loads_in(kernel.stores);
  accesses.insert(accesses.end(), kernel.stores.begin(), kernel.stores.end());
  return accesses;
}

double bytes_of(const BufferPlan& buffer) {
  return elements_of(buffer.shape) * size_of(buffer.dtype);
}

// The axes, outermost first, that each choose one of the equal stretches of what is left of the
// buffer.
Nodes leading_axes(const Kernel& kernel, const Node& access, const BufferPlan& buffer) {
  Nodes candidates = select_axes(kernel.axes, kernel.row_axes != 0 ? kernel.row_axes : all_axes);
  if (kernel.tile) candidates.pop_back();
  Sym size = numel(buffer.shape);
  Sym address = address_of(access);
  Nodes leading;
  const auto leads = [&](const Node& axis) {
    const Sym stride = coefficient_of(address, axis);
    const Sym rest = address - Sym(axis) * stride;
    return stride * extent_of(axis) == size && rest.min() >= 0 && rest.max() < stride.constant() &&
           (rest.axes() & bit_of(axis)) == 0;
  };
  for (auto axis = candidates.end();
       (axis = std::ranges::find_if(candidates, leads)) != candidates.end();) {
    size = coefficient_of(address, *axis);
    address = address - Sym(*axis) * size;
    leading.push_back(*axis);
  }
  return leading;
}

template <class List>
List common_start(const std::vector<List>& lists) {
  List start = lists.at(0);
  for (const List& list : lists) start.erase(std::ranges::mismatch(start, list).in1, start.end());
  return start;
}

class Chain {
 public:
  Chain(Pipeline& pipeline, const Target& target, const std::vector<int>& readers)
      : pipeline_(pipeline), cache_(static_cast<double>(target.l2_bytes)), readers_(readers) {}

  // Whether the stage may be in a chain at all.
  static bool suits(const Stage& stage) {
    return !stage.updates && !stage.prepares && stage.kernel.serial_axes == 0 &&
           !stage.kernel.axes.empty() &&
           std::ranges::none_of(topological_order(stage.kernel.stores), [](const Node& node) {
             return node.op() == Op::Axis && node.has_variables();
           });
  }

  bool writes(int buffer) const { return written_.contains(buffer); }
  bool has_large_result() const {
    return std::ranges::any_of(written_, [&](const auto& entry) { return is_large(entry.first); });
  }

  void add(Stage stage) {
    for (const int buffer : writes_of(stage)) written_[buffer] = 0;
    for (const int buffer : reads_of(stage)) {
      if (writes(buffer)) ++written_[buffer];
    }
    members_.push_back(std::move(stage));
  }

  bool try_join(const Stage& stage) {
    const auto is_large_result = [&](int buffer) { return writes(buffer) && is_large(buffer); };
    if (!suits(stage) || members_.size() == most_phases || stage.device != members_[0].device ||
        std::ranges::none_of(reads_of(stage), is_large_result)) {
      return false;
    }
    Chain longer = *this;
    longer.add(stage);
    if (!longer.plan_blocks()) return false;
    add(stage);
    return true;
  }

  // Appends it to the pipeline.
  void finish() {
    const std::optional<Blocks> blocks = plan_blocks();
    if (blocks && !locals().empty()) {
      pipeline_.stages.push_back(joined(*blocks));
    } else {
      for (Stage& member : members_) pipeline_.stages.push_back(std::move(member));
    }
  }

 private:
  // A block has one step of each of the cut's first axes, and several of the last of them.
  struct Blocks {
    Shape extents;
    int64_t steps = 1;
  };

  // What a member asks of a block's steps.
  struct Demands {
    int64_t multiple = 1;
    double fewest = 1;
  };

  bool is_large(int buffer) const {
    const BufferPlan& plan = pipeline_.buffers[buffer];
    return plan.role == Role::Temporary && bytes_of(plan) >= least_buffer_in_caches * cache_;
  }

  // The member's axes that lead every buffer that it shares with another.
  Nodes cut_of(const Stage& member) const {
    std::vector<Nodes> leading;
    for (const Node& access : accesses_in(member.kernel)) {
      const int buffer = buffer_of(access);
      if (writes(buffer) && written_.at(buffer) > 0)
        leading.push_back(leading_axes(member.kernel, access, pipeline_.buffers[buffer]));
    }
    return common_start(leading);
  }

  Nodes cut_of(const Stage& member, size_t depth) const {
    Nodes cut = cut_of(member);
    cut.resize(depth);
    return cut;
  }

  // The buffers that nothing outside the chain reads.
  std::vector<int> locals() const {
    std::vector<int> buffers;
    for (const auto& [buffer, readers] : written_) {
      if (pipeline_.buffers[buffer].role == Role::Temporary && readers == readers_[buffer])
        buffers.push_back(buffer);
    }
    return buffers;
  }

  Shape common_extents() const {
    std::vector<Shape> extents;
    for (const Stage& member : members_) {
      extents.emplace_back();
      for (const Node& axis : cut_of(member)) extents.back().push_back(extent_of(axis));
    }
    return common_start(extents);
  }

  // Nothing if the member would read too much again and again.
  std::optional<Demands> demands_of(const Stage& member, size_t depth) const {
    const Kernel& kernel = member.kernel;
    if (!kernel.tile) return Demands{};
    const Node dot = reductions_of(kernel).front();
    const Nodes cut = cut_of(member, depth);
    const uint64_t operand = dot.source(1).axes();
    if ((bits_of(cut) & ~operand) == 0) return Demands{};
    const double bytes = points_of(kernel.axes, operand & ~bits_of(cut)) * points_of(axes_of(dot)) *
                         size_of(dot.dtype());
    const double rows = points_of(kernel.axes, ~operand & ~bits_of(cut));
    const bool adds_rows = (bit_of(cut.back()) & operand) == 0;
    if (bytes > largest_operand_in_caches * cache_ || (!adds_rows && rows < least_rows))
      return std::nullopt;
    return Demands{adds_rows && rows == 1 ? kernel.tile->rows : 1, std::ceil(least_rows / rows)};
  }

  // The shallowest cut whose blocks fit in the cache.
  std::optional<Blocks> plan_blocks() const {
    if (members_.size() < 2) return std::nullopt;
    double step_bytes = 0;
    for (const auto& [buffer, readers] : written_)
      step_bytes += readers > 0 ? bytes_of(pipeline_.buffers[buffer]) : 0;
    const Shape extents = common_extents();
    Blocks blocks;
    for (const Sym& extent : extents) {
      blocks.extents.push_back(extent);
      step_bytes /= static_cast<double>(extent.max());
      const double most =
          std::min(cache_ / 2 / step_bytes, elements_of(blocks.extents) / least_blocks);
      if (most < 1 && blocks.extents.size() < extents.size()) continue;
      int64_t multiple = 1;
      double fewest = 1;
      for (const Stage& member : members_) {
        const auto demands = demands_of(member, blocks.extents.size());
        if (!demands) return std::nullopt;
        multiple = std::max(multiple, demands->multiple);
        fewest = std::max(fewest, demands->fewest);
      }
      const int64_t count = ceil_div(extent.max(), static_cast<int64_t>(std::max(most, fewest)));
      blocks.steps = std::min(round_up(ceil_div(extent.max(), count), multiple), extent.max());
      const auto steps = static_cast<double>(blocks.steps);
      const bool fits = steps * step_bytes <= 2 * cache_ &&
                        elements_of(blocks.extents) / steps >= least_blocks - 1;
      return fits ? std::optional(blocks) : std::nullopt;
    }
    return std::nullopt;
  }

  // Gives each local buffer's first element in scratch memory.
  std::map<int, int64_t> place_locals(const Blocks& blocks, int64_t& bytes) const {
    std::map<int, int64_t> places;
    for (const int buffer : locals()) {
      const BufferPlan& plan = pipeline_.buffers[buffer];
      places[buffer] = bytes / size_of(plan.dtype);
      const int64_t elements = numel(plan.shape).max() / numel(blocks.extents).max() * blocks.steps;
      bytes += round_up(elements * size_of(plan.dtype), cache_line);
    }
    return places;
  }

  Stage joined(const Blocks& blocks) const {
    Shape counts = blocks.extents;
    counts.back() = ceil_div(counts.back(), Sym(blocks.steps));
    const Node block = make_axis(block_id, numel(counts));
    Shape first = unflatten_index(Sym(block), counts);
    first.back() = first.back() * blocks.steps;
    const Sym& extent = blocks.extents.back();
    const Sym steps =
        extent % blocks.steps == 0 ? blocks.steps : min(blocks.steps, extent - first.back());

    Stage stage = {.kernel = {.axes = {block}, .stores = {}, .tile = {}},
                   .device = members_[0].device};
    const std::map<int, int64_t> places = place_locals(blocks, stage.kernel.local_bytes);
    for (const Stage& member : members_) {
      const Kernel& kernel = member.kernel;
      const Nodes cut = cut_of(member, first.size());
      const Node within = make_axis(std::countr_one(bits_of(kernel.axes)), steps);
      NodeMap<Node> global;
      NodeMap<Node> local;
      for (size_t i = 0; i < cut.size(); ++i) {
        local[cut[i]] = i + 1 == cut.size() && steps != 1 ? within : Sym(0).node();
        global[cut[i]] = (first[i] + Sym(local[cut[i]])).node();
      }
      Nodes axes;
      for (const Node& axis : kernel.axes) {
        const Node& kept = local.contains(axis) ? local[axis] : axis;
        if (kept.op() == Op::Axis) axes.push_back(kept);
      }
      for (Node& store : in_block(kernel.stores, places, global, local))
        stage.kernel.stores.push_back(std::move(store));
      const uint64_t rows =
          kernel.row_axes == 0 ? 0 : (kernel.row_axes | bit_of(within)) & bits_of(axes);
      stage.kernel.phases.push_back({axes, kernel.stores.size(), rows, kernel.tile});
    }
    return stage;
  }

  // The addresses in a local buffer count from the block's start.
  static Nodes in_block(const Nodes& stores, const std::map<int, int64_t>& places,
                        const NodeMap<Node>& global, const NodeMap<Node>& local) {
    const Nodes localised = transform(stores, [&](const Node& node) {
      if (node.op() != Op::Load && node.op() != Op::Store) return node;
      const auto place = places.find(buffer_of(node));
      if (place == places.end()) return node;
      NodeFields fields = node.fields();
      fields.args[0] = local_buffer;
      fields.sources[1] = (substitute(address_of(node), local) + place->second).node();
      return Node(std::move(fields));
    });
    return substitute(localised, global);
  }

  Pipeline& pipeline_;
  double cache_;
  const std::vector<int>& readers_;  // of each buffer, in the whole pipeline
  std::vector<Stage> members_;
  std::map<int, int> written_;  // each buffer that it writes, and how many members read that
};

}  // namespace

void join_in_blocks(Pipeline& pipeline, const Target& target) {
  std::vector<int> readers(pipeline.buffers.size());
  for (const Stage& stage : pipeline.stages) {
    for (const int buffer : reads_of(stage)) ++readers[buffer];
    // A buffer that is updated later must stay whole.
    if (stage.updates) ++readers[writes_of(stage)[0]];
  }
  // Those that may yet grow. What does not depend on them can run before them.
  std::list<Chain> open;
  const auto finish = [&](auto chain) {
    chain->finish();
    open.erase(chain);
  };
  for (Stage& stage : std::exchange(pipeline.stages, {})) {
    std::vector<int> touched = reads_of(stage);
    std::ranges::copy(writes_of(stage), std::back_inserter(touched));
    auto source = open.end();
    for (auto chain = open.begin(); chain != open.end(); ++chain) {
      if (std::ranges::none_of(touched, [&](int buffer) { return chain->writes(buffer); }))
        continue;
      if (source != open.end()) finish(source);
      source = chain;
    }
    if (source != open.end()) {
      if (source->try_join(stage)) continue;
      finish(source);
    }
    if (!Chain::suits(stage) || pipeline.gpu_of(stage) != nullptr) {
      pipeline.stages.push_back(std::move(stage));
      continue;
    }
    open.emplace_back(pipeline, target, readers).add(std::move(stage));
    if (!open.back().has_large_result()) finish(std::prev(open.end()));
    if (open.size() > most_open_chains) finish(open.begin());
  }
  for (Chain& chain : open) chain.finish();
}

}  // namespace tg
