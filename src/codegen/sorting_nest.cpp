// A row's keys and their positions lie side by side in scratch memory. A few of the least are kept
// in order by insertion; more than that are sorted a byte at a time, from the lowest. Both are
// stable, and take time in proportion to the row.
#include "codegen/emitter.h"
#include "codegen/nests.h"
#include "schedule/expression.h"

namespace tg {
namespace {

// Past this, inserting costs more than clearing and summing the counts of every byte's values.
constexpr int64_t most_inserted = 32;
// But from a row that is long beside them, few keys are usually inserted. So this many are tried,
// until the entries that were passed on cost about as much as sorting the row would.
constexpr int64_t most_tried = 128;
constexpr int64_t most_passed_per_key = 8;
constexpr int64_t digit_bits = 8;
constexpr int64_t digits = 1 << digit_bits;
constexpr double work_per_key = 100;

// An array in scratch memory.
struct List {
  DType dtype = DType::Void;
  int64_t first = 0;  // in elements
};

struct Entries {
  List keys;
  List places;
};

class SortingNest {
 public:
  SortingNest(Emitter& emitter, const Kernel& kernel)
      : emitter_(emitter),
        code_(emitter_.code()),
        kernel_(kernel),
        key_(ranked().source(0)),
        axis_(ranked().source(1)),
        count_(ranked().source(3)),
        place_dtype_(length().max() <= UINT32_MAX ? DType::UInt32 : DType::Int64) {}

  Tasks generate() {
    const Sym tasks = emitter_.for_tasks(select_axes(kernel_.axes, ~kernel_.serial_axes), {}, [&] {
      const List places = find_least();
      const Node place =
          make_load(scratch_buffer, place_dtype_, {Sym(ranked().source(2)) + places.first});
      const Nodes stores = {with_sources(kernel_.stores[0], {convert(Op::Cast, place, DType::Int64),
                                                             kernel_.stores[0].source(1)})};
      emitter_.for_axes(select_axes(kernel_.axes, kernel_.serial_axes), {},
                        [&] { emitter_.store(stores); });
    });
    return {tasks, static_cast<double>(length().max()) * work_per_key};
  }

 private:
  const Node& ranked() const { return kernel_.stores[0].source(0); }
  Sym length() const { return extent_of(axis_); }

  // Their places, in order.
  List find_least() {
    const int64_t count = count_.max();
    if (count <= most_inserted) return insert_least({});
    // Narrow keys are sorted in one pass or two.
    if (count > most_tried || count * count > length().min() || size_of(key_.dtype()) <= 2) {
      return sort_by_digits();
    }
    const Reg budget = code_.variable(emitter_.value(length() / count * most_passed_per_key));
    const List places = insert_least(budget);
    code_.add({.kind = Kind::If, .a = code_.compute(Op::Lt, code_.read(budget), code_.index(1))});
    const List sorted = sort_by_digits();
    repeat(emitter_.value(count_), [&](Reg index) { set(places, index, get(sorted, index)); });
    code_.add({.kind = Kind::End});
    return places;
  }

  List new_list(DType dtype, int64_t size) {
    return {dtype, emitter_.reserve_scratch(dtype, size)};
  }
  Entries new_entries(int64_t size) {
    return {new_list(key_.dtype(), size), new_list(place_dtype_, size)};
  }

  Instruction access(Kind kind, List list, Reg index) {
    const Reg address = code_.compute(Op::Add, code_.convert(Op::Cast, index, DType::Int64),
                                      code_.index(list.first));
    return {.kind = kind, .dtype = list.dtype, .a = address, .imm = scratch_buffer};
  }
  Reg get(List list, Reg index) { return code_.add(access(Kind::Load, list, index)); }
  void set(List list, Reg index, Reg value) {
    Instruction store = access(Kind::Store, list, index);
    store.d = code_.convert(Op::Cast, value, list.dtype);
    code_.add(store);
  }

  void repeat(Reg times, const std::function<void(Reg)>& body) {
    body(code_.add({.kind = Kind::Loop, .dtype = DType::Int64, .a = code_.index(0), .b = times}));
    code_.add({.kind = Kind::End});
  }

  void for_keys(const std::function<void(Reg key, Reg place)>& body) {
    emitter_.for_range(axis_, 0, length(), {}, [&] {
      const Reg key = emitter_.value(key_);
      body(key, emitter_.value(axis_));
    });
  }

  // Each insertion takes 1 from the budget, a variable, and none is made once that is spent.
  List insert_least(std::optional<Reg> budget) {
    // With one more, where what is pushed out of a full list goes.
    const Entries least = new_entries(count_.max() + 1);
    const Reg count = emitter_.value(count_);
    const Reg worst = code_.variable(code_.constant({key_.dtype(), 0}));
    for_keys([&](Reg key, Reg place) {
      const Reg has_room = code_.compute(Op::Lt, place, count);
      Reg enters = code_.compute(Op::Or, has_room, code_.compute(Op::Lt, key, code_.read(worst)));
      if (budget) {
        const Reg affords = code_.compute(Op::Lt, code_.index(0), code_.read(*budget));
        enters = code_.compute(Op::And, enters, affords);
      }
      code_.add({.kind = Kind::If, .a = enters});
      if (budget)
        code_.write(*budget, code_.compute(Op::Add, code_.read(*budget), code_.index(-1)));
      const Reg filled = code_.compute(Op::Min, place, count);
      insert(least, filled, key, code_.convert(Op::Cast, place, place_dtype_));
      const Reg last = code_.compute(Op::Min, filled, emitter_.value(max(count_ - 1, 0)));
      code_.write(worst, get(least.keys, last));
      code_.add({.kind = Kind::End});
    });
    return least.places;
  }

  // From the first entry that is greater, each takes what is in hand and passes its own on.
  void insert(const Entries& entries, Reg filled, Reg key, Reg place) {
    const std::array lists = {entries.keys, entries.places};
    const std::array in_hand = {code_.variable(key), code_.variable(place)};
    repeat(filled, [&](Reg index) {
      const Reg swaps = code_.compute(Op::Lt, key, get(entries.keys, index));
      for (size_t i = 0; i < lists.size(); ++i) {
        const Reg there = get(lists[i], index);
        const Reg held = code_.read(in_hand[i]);
        set(lists[i], index, code_.compute(Op::Where, swaps, held, there));
        code_.write(in_hand[i], code_.compute(Op::Where, swaps, there, held));
      }
    });
    for (size_t i = 0; i < lists.size(); ++i) set(lists[i], filled, code_.read(in_hand[i]));
  }

  // Where the count of one of the key's digits is, among those of all passes.
  Reg bucket_of(Reg key, int pass) {
    const Reg shifted = code_.compute(Op::Shr, code_.convert(Op::Cast, key, DType::Int64),
                                      code_.index(pass * digit_bits));
    return code_.compute(Op::Add, code_.compute(Op::And, shifted, code_.index(digits - 1)),
                         code_.index(pass * digits));
  }

  // Adds 1, and gives what was there.
  Reg take_next(List counts, Reg bucket) {
    const Reg next = get(counts, bucket);
    set(counts, bucket, code_.compute(Op::Add, next, code_.constant({place_dtype_, 1})));
    return next;
  }

  List sort_by_digits() {
    const int passes = size_of(key_.dtype());
    const List counts = new_list(place_dtype_, passes * digits);
    Entries from = new_entries(length().max());
    Entries to = new_entries(length().max());
    const Reg zero = code_.constant({place_dtype_, 0});
    repeat(code_.index(passes * digits), [&](Reg bucket) { set(counts, bucket, zero); });
    for_keys([&](Reg key, Reg place) {
      set(from.keys, place, key);
      for (int pass = 0; pass < passes; ++pass) take_next(counts, bucket_of(key, pass));
    });
    for (int pass = 0; pass < passes; ++pass, std::swap(from, to)) {
      const List starts = {counts.dtype, counts.first + pass * digits};
      const Reg total = code_.variable(zero);
      repeat(code_.index(digits), [&](Reg digit) {
        const Reg start = code_.read(total);
        code_.write(total, code_.compute(Op::Add, start, get(starts, digit)));
        set(starts, digit, start);
      });
      repeat(emitter_.value(length()), [&](Reg index) {
        const Reg key = get(from.keys, index);
        const Reg target = take_next(counts, bucket_of(key, pass));
        if (pass + 1 < passes) set(to.keys, target, key);
        set(to.places, target, pass == 0 ? index : get(from.places, index));
      });
    }
    return from.places;
  }

  Emitter& emitter_;
  Builder& code_;
  const Kernel& kernel_;
  Node key_;
  Node axis_;
  Sym count_;
  DType place_dtype_;
};

}  // namespace

Tasks sorting_nest(Emitter& emitter, const Kernel& kernel) {
  return SortingNest(emitter, kernel).generate();
}

}  // namespace tg
