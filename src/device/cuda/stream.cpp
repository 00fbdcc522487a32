#include "device/cuda/stream.h"

namespace tg::cuda {
namespace {

struct Kernel final : GpuKernel {
  std::shared_ptr<GpuModule> module;
  FunctionId function = nullptr;
};

class Module final : public GpuModule, public std::enable_shared_from_this<Module> {
 public:
  Module(StreamPtr stream, std::string binary)
      : stream_(std::move(stream)), binary_(std::move(binary)) {
    const InContext current(stream_->context());
    call(api().load_module, &id_, binary_.c_str());
  }
  ~Module() override {
    stream_->release_when_idle([&](const Api& driver) { driver.unload_module(id_); });
  }
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  std::shared_ptr<GpuKernel> kernel(const std::string& name) override {
    auto found = std::make_shared<Kernel>();
    found->module = shared_from_this();
    const InContext current(stream_->context());
    call(api().get_function, &found->function, id_, name.c_str());
    return found;
  }

  std::string binary() override { return binary_; }

 private:
  StreamPtr stream_;
  std::string binary_;
  ModuleId id_ = nullptr;
};

// The driver takes a pointer to each parameter, and copies them before it returns.
KernelNode node_for(const GpuLaunch& launch, std::vector<void*>& pointers) {
  pointers.clear();
  for (const int64_t& parameter : launch.parameters) {
    pointers.push_back(const_cast<int64_t*>(&parameter));
  }
  return {.function = static_cast<const Kernel&>(*launch.kernel).function,
          .grid = {static_cast<unsigned>(launch.groups), 1, 1},
          .block = {static_cast<unsigned>(launch.threads), 1, 1},
          .parameters = pointers.data()};
}

// A chain, since a schedule reuses memory in the order of its steps. A replay changes only the
// nodes whose addresses or scalars differ from the last one's, which launches in flight don't see.
class Graph final : public GpuGraph {
 public:
  explicit Graph(StreamPtr stream) : stream_(std::move(stream)) {}
  ~Graph() override {
    stream_->release_when_idle([&](const Api& driver) {
      if (instance_ != nullptr) driver.destroy_instance(instance_);
      if (graph_ != nullptr) driver.destroy_graph(graph_);
    });
  }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  void build(std::span<const GpuLaunch> launches) {
    const Api& driver = api();
    const InContext current(stream_->context());
    call(driver.create_graph, &graph_, 0U);
    for (const GpuLaunch& launch : launches) {
      const KernelNode kernel = node_for(launch, pointers_);
      const GraphNode* before = nodes_.empty() ? nullptr : &nodes_.back();
      GraphNode node = nullptr;
      call(driver.add_node, &node, graph_, before, size_t{before != nullptr}, &kernel);
      nodes_.push_back(node);
    }
    call(driver.instantiate, &instance_, graph_, 0ULL);
    held_.assign(launches.begin(), launches.end());
  }

  void launch(std::span<const GpuLaunch> launches) override {
    const Api& driver = api();
    const InContext current(stream_->context());
    for (size_t i = 0; i < launches.size(); ++i) {
      const GpuLaunch& wanted = launches[i];
      if (wanted.groups == held_[i].groups && wanted.parameters == held_[i].parameters) continue;
      const KernelNode kernel = node_for(wanted, pointers_);
      call(driver.update_node, instance_, nodes_[i], &kernel);
      held_[i] = wanted;
    }
    call(driver.launch_graph, instance_, stream_->id());
  }

 private:
  StreamPtr stream_;
  GraphId graph_ = nullptr;  // outlives its instance, whose nodes it names
  GraphExec instance_ = nullptr;
  std::vector<GraphNode> nodes_;
  std::vector<GpuLaunch> held_;  // by the instance's nodes
  std::vector<void*> pointers_;
};

}  // namespace

Stream::Stream(ContextId context) : context_(context) {
  const InContext current(context_);
  call(api().create_stream, &id_, non_blocking_stream);
}

Stream::~Stream() {
  release_when_idle([&](const Api& driver) { driver.destroy_stream(id_); });
}

std::shared_ptr<GpuModule> load_module(StreamPtr stream, std::string binary) {
  return std::make_shared<Module>(std::move(stream), std::move(binary));
}

void launch_each(const Stream& stream, std::span<const GpuLaunch> launches) {
  const Api& driver = api();
  const InContext current(stream.context());
  std::vector<void*> pointers;
  for (const GpuLaunch& launch : launches) {
    const KernelNode kernel = node_for(launch, pointers);
    call(driver.launch, kernel.function, kernel.grid[0], 1U, 1U, kernel.block[0], 1U, 1U, 0U,
         stream.id(), kernel.parameters, nullptr);
  }
}

std::unique_ptr<GpuGraph> graph_of(StreamPtr stream, std::span<const GpuLaunch> launches) {
  auto graph = std::make_unique<Graph>(std::move(stream));
  graph->build(launches);
  return graph;
}

}  // namespace tg::cuda
