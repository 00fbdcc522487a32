// A tensor is cut into a piece for each rank. Each rank reduces its own piece and then shares it,
// so a rank sends less than twice the tensor however many there are, and all get the same bits.
#include "runtime/group/exchange.h"

#include <algorithm>

#include "base/lock.h"
#include "ir/array.h"
#include "ir/variable.h"
#include "runtime/group/combine.h"
#include "runtime/group/communicator.h"
#include "schedule/collective.h"

namespace tg {
namespace {

class Pieces {
 public:
  Pieces(Communicator& group, int64_t elements) : group_(group), elements_(elements) {}

  int64_t count(int rank) const { return first(rank + 1) - first(rank); }
  template <class Byte>
  std::span<Byte> of(int rank, Byte* whole, DType dtype) const {
    return {whole + first(rank) * size_of(dtype), whole + first(rank + 1) * size_of(dtype)};
  }

  // Returns every rank's copy of this rank's piece. The others' are in `scratch`.
  std::vector<const std::byte*> collect(const std::byte* whole, DType dtype, std::byte* scratch) {
    const std::span own = of(group_.rank(), whole, dtype);
    std::vector<const std::byte*> copies(group_.size(), own.data());
    for (const int peer : peers()) {
      copies[peer] = scratch;
      receive(peer, {scratch, own.size()});
      send(peer, of(peer, whole, dtype));
      scratch += own.size();
    }
    flush();
    return copies;
  }

  // Gives each rank its piece of the root's `source`, and the root all of it.
  void deal(int root, const std::byte* source, std::byte* whole, DType dtype) {
    if (group_.rank() == root) {
      std::copy_n(source, elements_ * size_of(dtype), whole);
      for (const int peer : peers()) send(peer, of(peer, source, dtype));
    } else {
      receive(root, of(group_.rank(), whole, dtype));
    }
    flush();
  }

  // Completes `whole`, of which each rank has its own piece, and rank `complete` has all.
  void share(std::byte* whole, DType dtype, int complete = -1) {
    for (const int peer : peers()) {
      if (group_.rank() != complete) receive(peer, of(peer, whole, dtype));
      if (peer != complete) send(peer, of(group_.rank(), whole, dtype));
    }
    flush();
  }

 private:
  int64_t first(int rank) const {
    return elements_ / group_.size() * rank + std::min<int64_t>(elements_ % group_.size(), rank);
  }

  // From the next rank on, so that they do not all send to the same one first.
  std::vector<int> peers() const {
    std::vector<int> ranks;
    for (int i = 1; i < group_.size(); ++i) ranks.push_back((group_.rank() + i) % group_.size());
    return ranks;
  }

  void send(int peer, std::span<const std::byte> data) {
    messages_.push_back({const_cast<std::byte*>(data.data()), std::ssize(data), peer, true});
  }
  void receive(int peer, std::span<std::byte> data) {
    messages_.push_back({data.data(), std::ssize(data), peer, false});
  }
  void flush() { group_.transfer(std::exchange(messages_, {})); }

  Communicator& group_;
  int64_t elements_;
  std::vector<mpi::Message> messages_;
};

Communicator& group_for(Context& context, const Collective& collective) {
  Communicator* group = context.communicator.get();
  if (group == nullptr || group->size() != collective.ranks) {
    fail(Code::Jit, "the JIT was captured in a group of ", collective.ranks,
         " ranks, but its context ",
         group != nullptr ? concat("is in one of ", group->size())
                          : "is in none: call tg_group_join");
  }
  return *group;
}

// The dtype and the shape are the operand's.
void run(Context& context, const Node& node, DType dtype, const Ints& shape,
         const std::byte* operand, std::byte* result) {
  const Lock running(context.run_mutex);
  const Collective collective = Collective::of(node);
  const Exchange exchange = collective.exchange;
  Communicator& group = group_for(context, collective);
  const int rank = group.rank();
  const int64_t elements = Array::count_of(shape);
  Pieces pieces(group, exchange == Exchange::Gather ? elements * group.size() : elements);
  // Nothing may fail on one rank alone once they have agreed.
  const bool reduces = exchange != Exchange::Gather && exchange != Exchange::Broadcast;
  const BufferPtr scratch =
      context.allocate(reduces ? pieces.count(rank) * size_of(dtype) * (group.size() - 1) : 0);
  group.agree(collective, dtype, shape);

  if (exchange == Exchange::Broadcast) {
    const auto root = static_cast<int>(collective.root);
    pieces.deal(root, operand, result, dtype);
    return pieces.share(result, dtype, root);
  }
  if (exchange == Exchange::Gather) {
    std::copy_n(operand, elements * size_of(dtype), pieces.of(rank, result, dtype).data());
    return pieces.share(result, dtype);
  }
  const std::vector<const std::byte*> copies = pieces.collect(operand, dtype, scratch->data());
  if (exchange == Exchange::SumScatter) {
    return combine(collective, dtype, copies, pieces.count(rank), result);
  }
  combine(collective, dtype, copies, pieces.count(rank),
          pieces.of(rank, result, node.dtype()).data());
  pieces.share(result, node.dtype());
  if (exchange == Exchange::SumToRoot && rank != collective.root) {
    std::fill_n(result, elements * size_of(dtype), std::byte());
  }
}

}  // namespace

void run_collective(Context& context, const Kernel& kernel, std::span<const int64_t> args) {
  const CollectiveStep step(kernel);
  Ints shape;
  for (const Sym& size : step.shape) shape.push_back(evaluate(size, args));
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a kernel's arguments are all integers
  const auto address = [&](int buffer) { return reinterpret_cast<std::byte*>(args[buffer]); };
  run(context, step.node, step.dtype, shape, address(step.operand), address(step.result));
}

Exchanger exchanger_for(Context& context) {
  return
      [&context](const Node& node, const Ints& shape, const std::byte* operand, std::byte* result) {
        run(context, node, node.source(0).dtype(), shape, operand, result);
      };
}

}  // namespace tg
