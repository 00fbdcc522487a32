#include "train/group.h"

#include <algorithm>
#include <unordered_set>

#include "base/crc32c.h"
#include "base/error.h"
#include "base/lock.h"
#include "ops/collective.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "runtime/access.h"
#include "runtime/assign.h"
#include "runtime/autograd.h"
#include "runtime/group/attendance.h"
#include "train/checkpoint.h"

namespace tg {
namespace {

// On a link of 10 Gbit/s this takes a hundred times as long as the ranks take to agree on it.
constexpr int64_t default_bucket_bytes = int64_t{16} << 20;

// Tensors of one dtype and device that travel as one.
struct Bucket {
  DType dtype;
  int device;
  int64_t bytes = 0;
  std::vector<size_t> members = {};
};

std::vector<Bucket> buckets_for(const Tensors& tensors, int64_t capacity) {
  std::vector<Bucket> buckets;
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (!tensors[i]) continue;
    const Type type = tensors[i]->type();
    const DType dtype = type.visible_dtype();
    const int64_t bytes = numel(type.shape).max() * size_of(dtype);
    auto bucket = std::ranges::find_if(buckets, [&](const Bucket& other) {
      return other.dtype == dtype && other.device == type.device && other.bytes + bytes <= capacity;
    });
    if (bucket == buckets.end()) bucket = buckets.insert(bucket, {dtype, type.device});
    bucket->bytes += bytes;
    bucket->members.push_back(i);
  }
  return buckets;
}

// Of all the buckets, so that ranks that differ anywhere learn of it at the first. It is never 0.
int64_t checksum_of(const std::vector<Bucket>& buckets, const Tensors& tensors) {
  std::string text;
  for (const Bucket& bucket : buckets) {
    text += concat(';', bucket.dtype);
    for (const size_t member : bucket.members) {
      text += concat(' ', member);
      for (const Sym& size : tensors[member]->type().shape) text += concat(',', size.max());
    }
  }
  return int64_t{crc32c(std::as_bytes(std::span(text)))} + 1;
}

TensorPtr packed(const Bucket& bucket, const Tensors& tensors) {
  Tensors members;
  for (const size_t member : bucket.members) members.push_back(tensors[member]);
  return tg::apply(members, [](std::span<const Node> nodes) {
    Nodes flat;
    for (const Node& x : nodes) {
      flat.push_back(ops::prim::reshape(ops::cast(x, x.dtype()), {numel(x.shape())}));
    }
    return ops::detach(ops::cat(flat, 0));
  });
}

// Puts each member's part of `flat` in its place.
void unpack(const Bucket& bucket, const TensorPtr& flat, Tensors& tensors) {
  Sym start = 0;
  for (const size_t member : bucket.members) {
    const Shape shape = tensors[member]->type().shape;
    tensors[member] = tg::apply({flat}, [&](std::span<const Node> x) {
      return ops::prim::reshape(ops::prim::slice(x[0], 0, start, numel(shape)), shape);
    });
    start = start + numel(shape);
  }
}

}  // namespace

Group::Group(ContextPtr context, const char* options) : context_(std::move(context)) {
  constexpr double longest_limit = 1e9;
  const Options parsed(options, {"timeout", "communicator"});
  const double limit = parsed.number("timeout", 0, 0, longest_limit);
  const int64_t communicator = parsed.integer("communicator", mpi::whole_job, 0, INT32_MAX);
  const Lock running(context_->run_mutex);
  std::shared_ptr<Communicator>& joined = context_->communicator;
  if (!joined) joined = std::make_shared<Communicator>(communicator, limit);
  if (parsed.has("communicator") && communicator != joined->host_communicator) {
    fail(Code::Argument, "the context is in another communicator's group: leave that first");
  }
  if (parsed.has("timeout")) joined->time_limit = limit;
  members_ = joined;
}

void Group::leave() const {
  const Lock running(context_->run_mutex);
  if (context_->communicator != members_) return;
  context_->communicator.reset();
  members_->leave();
}

Collective Group::collective(Exchange exchange, int root) const {
  members_->check_open();
  if (root < 0 || root >= members_->size()) {
    fail(Code::Argument, "the root, ", root, ", is no rank of a group of ", members_->size());
  }
  return {exchange, members_->size(), root};
}

void Group::check(const TensorPtr& x) const {
  if (x->context() != context_) {
    fail(Code::Device, "the tensor belongs to another context than the group");
  }
  if (active_recorder(*context_) == nullptr && x->value()->traced) {
    fail(Code::Unsupported, "the tensor depends on a placeholder, but a graph is a pure function, ",
         "which can't hold a collective: use a JIT");
  }
}

TensorPtr Group::exchange(const Collective& collective, const TensorPtr& x) const {
  check(x);
  const ValuePtr operand = x->value();
  const int device = operand->type.device;
  ValuePtr result =
      derived_value(ops::exchange(collective, operand->type.seen_as(0), device), {operand}, device);
  if (members_->size() > 1) take_part(*context_, {result});
  return Tensor::make(context_, std::move(result));
}

TensorPtr Group::all_reduce(const TensorPtr& x, const char* options) const {
  constexpr Exchange reductions[] = {Exchange::Sum, Exchange::Mean, Exchange::Max, Exchange::Min};
  const size_t chosen =
      Options(options, {"reduction"}).choice("reduction", {"sum", "mean", "max", "min"});
  return exchange(collective(reductions[chosen]), x);
}

TensorPtr Group::all_gather(const TensorPtr& x) const {
  return exchange(collective(Exchange::Gather), x);
}

TensorPtr Group::broadcast(const TensorPtr& x, int root) const {
  return exchange(collective(Exchange::Broadcast, root), x);
}

// A null tensor is passed over, and gives a null result.
Tensors Group::exchange_in_buckets(Collective collective, const Tensors& tensors,
                                   int64_t bytes) const {
  const std::vector<Bucket> buckets = buckets_for(tensors, bytes);
  collective.contents = checksum_of(buckets, tensors);
  Tensors flats;
  for (const Bucket& bucket : buckets) flats.push_back(packed(bucket, tensors));
  // Together, since gradients share most of their work.
  realize(flats);
  Tensors results = tensors;
  for (size_t i = 0; i < buckets.size(); ++i) {
    unpack(buckets[i], exchange(collective, std::exchange(flats[i], nullptr)), results);
  }
  return results;
}

void Group::average_gradients(const Tensors& parameters, const char* options) const {
  const int64_t bytes = Options(options, {"bucket"}).bytes("bucket", default_bucket_bytes);
  const Collective mean = collective(Exchange::Mean);
  Tensors gradients;
  std::unordered_set<const Tensor*> holders;
  for (const TensorPtr& parameter : parameters) {
    check(parameter);
    const bool holds = has_gradient(parameter) && holders.insert(parameter.get()).second;
    gradients.push_back(holds ? stored_gradient(parameter) : nullptr);
  }
  if (holders.empty()) {
    fail(Code::Argument, "no parameter holds a gradient: call tg_backward first");
  }
  if (members_->size() == 1) return;
  const Tensors means = exchange_in_buckets(mean, gradients, bytes);
  for (size_t i = 0; i < means.size(); ++i) {
    if (means[i]) store_gradient(parameters[i], means[i]);
  }
}

void Group::broadcast_state(const NamedTensors& state, int root) const {
  const Collective from_root = collective(Exchange::Broadcast, root);
  if (state.tensors.empty()) fail(Code::Argument, "the model has no tensors");
  for (const TensorPtr& tensor : state.tensors) {
    check(tensor);
    check_writable(*tensor);
  }
  if (members_->size() == 1) return;
  restore(state, exchange_in_buckets(from_root, state.tensors, default_bucket_bytes));
}

}  // namespace tg
