// Every key has a thread, which counts the keys that come before it in each of a few sorted runs
// and moves it there. Ties go by position, so the sort is stable and no two keys take one place.
#include <algorithm>
#include <bit>

#include "base/checked.h"
#include "ir/traverse.h"
#include "schedule/expression.h"
#include "schedule/gpu_passes.h"
#include "schedule/indexing.h"

namespace tg {
namespace {

// Single keys need no search, so many more of them are merged at once than of longer runs.
constexpr int64_t first_fan_in = 128;
constexpr int64_t fan_in = 8;

// Buffers with a row after another. At first there are no places, since each is its own.
struct Runs {
  int keys = 0;
  std::optional<int> places;
  int64_t length = 1;
};

class Sorter {
 public:
  Sorter(Pipeline& pipeline, const Stage& stage)
      : pipeline_(pipeline),
        stage_(stage),
        ranked_(stage.kernel.stores[0].source(0)),
        length_(extent_of(ranked_.source(1))),
        axes_(select_axes(stage.kernel.axes, ~stage.kernel.serial_axes)),
        position_(make_axis(std::countr_one(bits_of(axes_)), length_)),
        place_dtype_(length_.max() <= INT32_MAX ? DType::Int32 : DType::Int64) {
    for (const Node& axis : axes_) {
      row_ = row_ * extent_of(axis) + Sym(axis) * length_;
      size_ = size_ * extent_of(axis);
    }
    axes_.push_back(position_);
  }

  void run() {
    Runs runs = {.keys = new_buffer(key_dtype()), .places = {}};
    const Node key = substitute(ranked_.source(0), {{ranked_.source(1), position_}});
    add_stage({make_store(runs.keys, key, {row_ + Sym(position_)})});
    while (!runs.places || runs.length < length_.max()) runs = merge(runs);
    Stage last = stage_;
    last.kernel.serial_axes = 0;
    const Node place = load(*runs.places, place_dtype_, Sym(ranked_.source(2)));
    last.kernel.stores = substitute(last.kernel.stores, {{ranked_, cast(place, DType::Int64)}});
    pipeline_.stages.push_back(std::move(last));
  }

 private:
  DType key_dtype() const { return ranked_.source(0).dtype(); }
  static Node cast(const Node& value, DType dtype) {
    return value.dtype() == dtype ? value : convert(Op::Cast, value, dtype);
  }
  Node load(int buffer, DType dtype, const Sym& position) const {
    return make_load(buffer, dtype, {row_ + position});
  }
  int new_buffer(DType dtype) {
    return pipeline_.add(
        {.dtype = dtype, .device = stage_.device, .shape = {size_}, .strides = {1}});
  }
  void add_stage(Nodes stores) {
    pipeline_.stages.push_back({.kernel = {.axes = axes_, .stores = std::move(stores), .tile = {}},
                                .device = stage_.device});
  }

  // How many keys of the run at `start` come before `key`, by halving.
  Node count_before(const Runs& runs, const Sym& start, const Node& key) const {
    const Sym size = min(runs.length, length_ - start);
    Node count = Sym(0).node();
    for (auto step = static_cast<int64_t>(std::bit_floor<uint64_t>(runs.length)); step > 0;
         step /= 2) {
      const Node more = compute(Op::Add, {count, Sym(step).node()});
      const Sym place = start + clamped_index(compute(Op::Sub, {more, Sym(1).node()}), size);
      const Node other = load(runs.keys, key_dtype(), place);
      const Node earlier = compute(Op::Lt, {place.node(), position_});
      const Node precedes = compute(
          Op::Or, {compute(Op::Lt, {other, key}), both(compute(Op::Eq, {other, key}), earlier)});
      count =
          compute(Op::Where, {both(compute(Op::Le, {more, size.node()}), precedes), more, count});
    }
    return count;
  }

  Runs merge(const Runs& from) {
    const int64_t length = saturating_mul(from.length, from.places ? fan_in : first_fan_in);
    const Runs to = {new_buffer(key_dtype()), new_buffer(place_dtype_),
                     std::min(length, length_.max())};
    const Sym own(position_);
    const Sym start = own / to.length * to.length;
    const Sym size = min(to.length, length_ - start);
    const Node run = make_axis(first_reduce_id, ceil_div(size, Sym(from.length)));
    const Node key = load(from.keys, key_dtype(), own);
    const Node rank =
        make_loop(Op::Add, count_before(from, start + Sym(run) * from.length, key), {&run, 1});
    const Sym address = row_ + start + clamped_index(rank, size);
    const Node place =
        from.places ? load(*from.places, place_dtype_, own) : cast(position_, place_dtype_);
    add_stage({make_store(to.keys, key, {address}), make_store(*to.places, place, {address})});
    return to;
  }

  Pipeline& pipeline_;
  const Stage& stage_;
  Node ranked_;
  Sym length_;
  Nodes axes_;
  Node position_;
  DType place_dtype_;
  Sym row_ = 0;  // where this row starts
  Sym size_ = length_;
};

}  // namespace

void sort_by_merging(Pipeline& pipeline) {
  if (pipeline.gpus.empty()) return;
  for (Stage& stage : std::exchange(pipeline.stages, {})) {
    if (pipeline.gpu_of(stage) != nullptr && stage.kernel.stores[0].source(0).op() == Op::Ranked) {
      Sorter(pipeline, stage).run();
    } else {
      pipeline.stages.push_back(std::move(stage));
    }
  }
  remove_dead_stores(pipeline);
}

}  // namespace tg
