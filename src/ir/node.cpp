#include "ir/node.h"

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>

#include "base/hash.h"
#include "ir/range.h"

namespace tg {
namespace {

// The table is split so that threads that build graphs at once seldom meet.
constexpr size_t shard_count = 16;
constexpr size_t initial_buckets = 256;

struct Shard {
  std::mutex mutex;
  std::vector<NodeData*> buckets = std::vector<NodeData*>(initial_buckets);
  size_t size = 0;

  NodeData*& bucket(uint64_t hash) { return buckets[(hash / shard_count) & (buckets.size() - 1)]; }

  void link(NodeData* data) { data->next = std::exchange(bucket(data->hash), data); }

  void grow() {
    const auto old = std::exchange(buckets, std::vector<NodeData*>(buckets.size() * 2));
    for (NodeData* data : old) {
      while (data != nullptr) link(std::exchange(data, data->next));
    }
  }
};

using Table = std::array<Shard, shard_count>;

// Never destroyed, since other threads may still release nodes while the process exits.
Table& table() {
  static Table* const shards = new Table;
  return *shards;
}

uint64_t hash_of(const NodeFields& fields) {
  uint64_t hash = hash_mix(static_cast<uint64_t>(fields.op) << 8 | static_cast<int>(fields.dtype),
                           static_cast<uint64_t>(fields.device));
  for (const Sym& size : fields.shape) {
    hash = hash_mix(hash, size.constant());
    for (const Sym::Term& term : size.terms()) {
      hash = hash_mix(hash_mix(hash, term.atom.hash()), term.coefficient);
    }
  }
  for (const Node& source : fields.sources) hash = hash_mix(hash, source.hash());
  for (const int64_t arg : fields.args) hash = hash_mix(hash, arg);
  return hash_text(hash, fields.name);
}

uint64_t axes_of(const NodeFields& fields) {
  uint64_t axes = fields.op == Op::Axis ? uint64_t{1} << fields.args[0] : 0;
  for (const Node& source : fields.sources) axes |= source.axes();
  if (fields.op == Op::Loop || fields.op == Op::Dot) {
    for (size_t i = fields.op == Op::Loop ? 1 : 2; i < fields.sources.size(); ++i) {
      axes &= ~(uint64_t{1} << fields.sources[i].arg(0));
    }
  }
  if (fields.op == Op::Ranked) axes &= ~fields.sources[1].axes();
  return axes;
}

bool has_variables_in(const NodeFields& fields) {
  return fields.op == Op::Var || std::ranges::any_of(fields.sources, &Node::has_variables) ||
         !std::ranges::all_of(fields.shape, &Sym::is_constant);
}

// A node whose count has reached zero is about to be deleted, and must not come back to life.
bool try_retain(NodeData& data) {
  int64_t count = data.references.load(std::memory_order_relaxed);
  while (count > 0) {
    if (data.references.compare_exchange_weak(count, count + 1)) return true;
  }
  return false;
}

}  // namespace

Node::Node(NodeFields fields) {
  if (fields.op != Op::Param && fields.op != Op::Copy && fields.op != Op::Collective) {
    fields.device = no_device;
    for (const Node& source : fields.sources) {
      fields.device = std::max(fields.device, source.device());
    }
  }
  const uint64_t hash = hash_of(fields);
  Shard& shard = table()[hash % shard_count];
  const std::lock_guard lock(shard.mutex);
  for (NodeData* data = shard.bucket(hash); data != nullptr; data = data->next) {
    if (data->hash == hash && data->fields == fields && try_retain(*data)) {
      data_ = data;
      return;
    }
  }
  if (shard.size >= shard.buckets.size()) shard.grow();
  data_ = new NodeData;
  data_->hash = hash;
  data_->axes = axes_of(fields);
  data_->range = range_of(fields);
  data_->has_variables = has_variables_in(fields);
  data_->fields = std::move(fields);
  shard.link(data_);
  ++shard.size;
}

void Node::destroy(NodeData* data) noexcept {
  {
    Shard& shard = table()[data->hash % shard_count];
    const std::lock_guard lock(shard.mutex);
    NodeData** link = &shard.bucket(data->hash);
    while (*link != data) link = &(*link)->next;
    *link = data->next;
    --shard.size;
  }
  // Deleting a node releases its sources. They queue here, so that a long chain needs no stack.
  thread_local NodeData* queue = nullptr;
  thread_local bool draining = false;
  data->next = std::exchange(queue, data);
  if (draining) return;
  draining = true;
  while (queue != nullptr) delete std::exchange(queue, queue->next);
  draining = false;
}

Node param(int64_t index, DType dtype, Shape shape, int device) {
  return Node({.op = Op::Param,
               .dtype = dtype,
               .shape = std::move(shape),
               .args = {index},
               .device = device});
}

Node constant(Scalar value, Shape shape) {
  return Node(
      {.op = Op::Const, .dtype = value.dtype, .shape = std::move(shape), .args = {value.bits}});
}

Node group(Nodes nodes) { return Node({.op = Op::Group, .sources = std::move(nodes)}); }

Node elementwise(Op op, Nodes sources) {
  const Node& like = sources[op == Op::Where ? 1 : 0];
  const DType dtype = is_comparison(op) ? DType::Bool : like.dtype();
  Shape shape = like.shape();
  return Node({.op = op, .dtype = dtype, .shape = std::move(shape), .sources = std::move(sources)});
}

Node convert(Op op, const Node& x, DType dtype) {
  return Node({.op = op, .dtype = dtype, .shape = x.shape(), .sources = {x}});
}

Node with_sources(const Node& node, Nodes sources) {
  if (sources == node.sources()) return node;
  return Node({.op = node.op(),
               .dtype = node.dtype(),
               .shape = node.shape(),
               .sources = std::move(sources),
               .args = node.args(),
               .name = node.name(),
               .device = node.device()});
}

}  // namespace tg
