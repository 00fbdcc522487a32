// Fusion walks from the outputs to the inputs, so that when it reaches a node it knows every
// element that is asked of it, and by which stage. It then stores the node, or passes the requests
// on to its sources. A second walk, the other way, builds the expressions.
#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "base/error.h"
#include "ir/traverse.h"
#include "schedule/collective.h"
#include "schedule/expression.h"
#include "schedule/fusion_cost.h"
#include "schedule/gpu_passes.h"
#include "schedule/indexing.h"
#include "schedule/narrow_operand.h"
#include "schedule/passes.h"

namespace tg {
namespace {

// Bounds a kernel's compile time, in the units of compile_cost.
constexpr int most_operations = 800;
// Bound the growth of expressions through stacked diamonds, and through stacked reshapes.
constexpr size_t most_requests = 32;
constexpr int most_divisions = 3;
// And through stacked gathers, each of which rebuilds the index of all those under it.
constexpr int most_lookups = 8;
constexpr int no_buffer = -1;

struct Request {
  int stage = 0;
  Element element;
  double repeats = 1;  // the terms, in all, of the reduction around it
  bool in_loop = false;
  bool direct = false;  // for a Dot's operand, which must be a plain affine load
  bool slides = false;  // through a Window, so that elements are read several times
  int divisions = 0;    // reshapes on the way that left a division in the index
  int lookups = 0;      // gathers on the way
  Formula formula = {};
  std::vector<size_t> operands = {};  // their places among the sources' requests
  Node value = {};
};

struct NodePlan {
  std::vector<Request> requests;
  int buffer = no_buffer;
  bool must_store = false;
  bool row_major = false;
};

// A stage before its expressions exist.
struct Draft {
  Node node;
  int buffer = 0;
  Shape index;
  Stage stage;
  // The values that it stores: the node's own, or for an update those of the node's sources.
  std::vector<std::pair<Node, size_t>> results = {};
  Formula formula = {};
  bool copies_node = false;
  int operations = 0;
  // On a GPU: what it has asked for and does not compute itself, so far. Each may become a buffer.
  std::unordered_set<Node> wanted = {};
  bool has_loop = false;
  bool has_dot = false;
};

bool is_full(const Draft& draft) {
  return draft.operations >= most_operations || draft.wanted.size() >= most_gpu_reads;
}

uint64_t axes_in(const Element& element) {
  uint64_t axes = element.mask.axes();
  for (const Sym& position : element.index) axes |= position.axes();
  return axes;
}

bool is_plain(const Element& element) {
  return element.mask == always() && std::ranges::all_of(element.index, is_affine);
}

bool writes_in_parts(const Node& node) {
  return node.op() == Op::Update || node.op() == Op::Scatter;
}

// Its elements come one after another, from a kernel of its own.
bool is_sequential(const Node& node) { return node.op() == Op::Scan || node.op() == Op::Sort; }

bool is_boundary(const Node& node) {
  return node.op() == Op::Contiguous || node.op() == Op::Copy || node.op() == Op::Collective;
}

class Fuser {
 public:
  Fuser(const Nodes& roots, bool enabled, const Gpus& gpus)
      : order_(topological_order(roots)), cost_(order_), enabled_(enabled) {
    pipeline_.gpus = gpus;
  }

  Pipeline run(const std::vector<Output>& outputs) {
    for (const Output& output : outputs) one_device_ &= output.device == outputs[0].device;
    for (const Node& node : order_) one_device_ &= node.op() != Op::Copy;
    for (size_t i = 0; i < outputs.size(); ++i) add_output(outputs[i], static_cast<int>(i));
    for (const Node& node : std::views::reverse(order_)) decide(node);
    for (const Node& node : order_) build(node);
    // Drafts were made consumers first, but for the copies of outputs, which nothing reads.
    for (const Draft& draft : std::views::reverse(drafts_)) {
      if (points_of(draft.stage.kernel.axes) > 0) pipeline_.stages.push_back(finish(draft));
    }
    remove_dead_stores(pipeline_);
    return std::move(pipeline_);
  }

 private:
  void add_output(const Output& output, int index) {
    Node node = output.node;
    const bool any_layout = output.any_layout && node.op() != Op::Reshape && !is_boundary(node) &&
                            !writes_in_parts(node);
    while (node.op() == Op::Reshape) node = node.source(0);
    const int buffer =
        pipeline_.add({.role = Role::Output,
                       .index = index,
                       .dtype = node.dtype(),
                       .device = output.device,
                       .shape = any_layout ? node.shape() : Shape{numel(node.shape())},
                       .donor = output.donor});
    apart_.resize(pipeline_.buffers.size());
    apart_[buffer] = output.apart;
    NodePlan& plan = plans_[node];
    // A node on no device may also be needed on another.
    const bool shareable = node.device() == no_device
                               ? one_device_ && !node.sources().empty()
                               : node.device() == output.device && node.op() != Op::Param;
    if (shareable && plan.buffer == no_buffer) {
      plan.buffer = buffer;
      plan.must_store = true;
      return;
    }
    const int stage = add_draft(node, node.shape(), buffer);
    drafts_[stage].copies_node = true;
    ask_result(stage, node);
  }

  int add_draft(const Node& node, const Shape& shape, int buffer) {
    pipeline_.buffers[buffer].node = node;
    Domain domain = domain_of(shape, 0);
    Stage stage = {.kernel = {.axes = std::move(domain.axes), .stores = {}, .tile = {}},
                   .device = pipeline_.buffers[buffer].device,
                   .apart = is_boundary(node) || is_sequential(node) || writes_in_parts(node) ||
                            cost_.stands_alone(node) ||
                            (static_cast<size_t>(buffer) < apart_.size() && apart_[buffer])};
    drafts_.push_back({node, buffer, std::move(domain.index), std::move(stage)});
    return static_cast<int>(drafts_.size()) - 1;
  }

  size_t ask(const Node& node, Request request) {
    std::vector<Request>& requests = plans_[node].requests;
    // Requests from one stage are seldom far apart, and missing a twin only costs a node.
    const size_t oldest = requests.size() - std::min(requests.size(), 4 * most_requests);
    for (size_t i = oldest; i < requests.size(); ++i) {
      Request& known = requests[i];
      if (known.stage != request.stage || known.element != request.element) continue;
      known.in_loop |= request.in_loop;
      known.direct |= request.direct;
      known.slides |= request.slides;
      return i;
    }
    Draft& draft = drafts_[request.stage];
    if (pipeline_.gpu_of(draft.stage) != nullptr && node.device() != no_device) {
      draft.wanted.insert(node);
    }
    requests.push_back(std::move(request));
    return requests.size() - 1;
  }

  void ask_result(int stage, const Node& node) {
    const size_t place = ask(node, {stage, {drafts_[stage].index, always()}});
    drafts_[stage].results.emplace_back(node, place);
  }

  void decide(const Node& node) {
    NodePlan& plan = plans_[node];
    if (plan.requests.empty() && plan.buffer == no_buffer) return;
    if (node.op() == Op::Param) {
      plan.buffer = pipeline_.add({.role = Role::Input,
                                   .index = static_cast<int>(node.arg(0)),
                                   .dtype = node.dtype(),
                                   .device = node.device(),
                                   .shape = {numel(node.shape())}});
      return;
    }
    for (Request& request : plan.requests) {
      request.formula = writes_in_parts(node) ? Formula{} : formula(node, request.element);
    }
    if (cost_.stands_alone(node)) set_apart(node);
    if (node.op() == Op::Reshape && plan.buffer == no_buffer) {
      // Storing its source row-major stores a reshape too, and lets a contraction write it.
      if (plan.must_store || must_store(node, plan.requests)) require_row_major(node.source(0));
    } else if (plan.must_store || must_store(node, plan.requests)) {
      store(node, plan);
      return;
    }
    for (Request& request : plan.requests) pass_on(node, request);
  }

  Formula formula(const Node& node, const Element& element) {
    return formula_of(node, element, ++serial_);
  }

  void set_apart(const Node& node) {
    plans_[node].must_store = true;
    for (const Node& source : node.sources()) {
      if (is_elementwise(source.op())) plans_[source].must_store = true;
    }
  }

  void require_row_major(const Node& node) {
    NodePlan& plan = plans_[node];
    plan.must_store = true;
    plan.row_major = true;
    if (plan.buffer != no_buffer) pipeline_.buffers[plan.buffer].shape = {numel(node.shape())};
  }

  bool must_store(const Node& node, const std::vector<Request>& requests) const {
    if (is_boundary(node) || writes_in_parts(node) || is_sequential(node)) return true;
    const auto any = [&](const auto& test) { return std::ranges::any_of(requests, test); };
    if (is_view(node)) {
      if (node.op() != Op::Expand && requests.size() > 2 * most_requests) return true;
      return any([&](const Request& request) {
        const Element& read = request.formula.operands[0].element;
        if (node.op() != Op::Reshape) return request.direct && read.mask != request.element.mask;
        return !is_plain(read) && (request.direct || request.divisions >= most_divisions);
      });
    }
    if (any([](const Request& request) { return request.direct; })) {
      return !enabled_ || requests.size() > most_requests || any([&](const Request& request) {
        return request.direct && (request.slides || !is_narrow_operand(node, request.element));
      });
    }
    if (node.sources().empty()) return false;
    if (!enabled_ || requests.size() > most_requests) return true;
    if (any([&](const Request& request) { return is_full(drafts_[request.stage]); })) return true;
    const auto looks_up_often = [](const Request& request) {
      return request.lookups >= most_lookups;
    };
    if (node.op() == Op::Gather && any(looks_up_often)) return true;
    if (!requests[0].formula.axes.empty()) {
      return requests.size() > 1 || !can_reduce_in_place(node, requests[0]);
    }
    // If anything is worth storing, it is what is padded: the paddings of all axes then take one
    // pass.
    if (node.op() == Op::Pad && requests.size() == 1) return false;
    // The contraction under it would be stored instead, and its padding would be more than a copy.
    const auto padded = [](const Request& request) { return request.element.mask != always(); };
    if (cost_.is_epilogue(node) && std::ranges::all_of(requests, padded)) return true;
    double total = 0;
    bool cached = true;
    for (const Request& request : requests) {
      const double count = evaluations(request);
      total += count;
      cached &= request.stage == requests[0].stage && count <= elements_of(node.shape());
    }
    return cost_.worth_storing(node, total, cached);
  }

  // Assumes that what depends only on the outer axes is computed outside the inner loops.
  double evaluations(const Request& request) const {
    const Nodes& axes = drafts_[request.stage].stage.kernel.axes;
    const uint64_t used = axes_in(request.element);
    if (used >> first_reduce_id != 0) return request.repeats;
    const bool outer = (used & (used + 1)) == 0;  // it uses the first few axes, and no others
    return points_of(axes, outer ? used : all_axes);
  }

  bool can_reduce_in_place(const Node& node, const Request& request) const {
    const Draft& draft = drafts_[request.stage];
    const Kernel& kernel = draft.stage.kernel;
    const uint64_t used = axes_in(request.element);
    if (draft.has_dot || draft.stage.updates || is_sequential(draft.node) ||
        (used & ~bits_of(kernel.axes)) != 0 || request.element.mask != always() ||
        points_of(kernel.axes, used) > elements_of(node.shape())) {
      return false;
    }
    const bool everywhere = used == bits_of(kernel.axes);
    if (node.op() == Op::Contract)
      return everywhere && !draft.has_loop && is_plain(request.element);
    const bool short_row = points_of(request.formula.axes) <= longest_row;
    if (everywhere) return !request.in_loop || short_row;
    return short_row && points_of(kernel.axes, ~used) <= longest_row &&
           (kernel.row_axes == 0 || kernel.row_axes == used) &&
           (used != 0 || kernel.axes.size() == 1);
  }

  void store(const Node& node, NodePlan& plan) {
    if (plan.buffer == no_buffer) {
      const bool flat = plan.row_major || is_boundary(node) || writes_in_parts(node);
      const int device =
          node.device() != no_device ? node.device() : drafts_[plan.requests[0].stage].stage.device;
      plan.buffer = pipeline_.add({.dtype = node.dtype(),
                                   .device = device,
                                   .shape = flat ? Shape{numel(node.shape())} : node.shape()});
    }
    if (node.op() == Op::Collective) return add_collective(node, plan.buffer);
    if (writes_in_parts(node)) {
      const int update = add_draft(node, update_shape(node), plan.buffer);
      drafts_[update].stage.updates = true;
      ask_result(update, node.source(1));
      if (node.op() == Op::Scatter) ask_result(update, node.source(2));
      if (writes_in_parts(node.source(0))) require_row_major(node.source(0));
      ask_result(add_draft(node, node.shape(), plan.buffer), node.source(0));
      return;
    }
    if (node.op() == Op::Copy) require_row_major(node.source(0));
    const int stage = add_draft(node, node.shape(), plan.buffer);
    Request whole = {stage, {drafts_[stage].index, always()}};
    whole.formula = formula(node, whole.element);
    pass_on(node, whole);
    for (size_t i = 0; i < whole.operands.size(); ++i) {
      drafts_[stage].results.emplace_back(node.source(whole.formula.operands[i].source),
                                          whole.operands[i]);
    }
    drafts_[stage].formula = std::move(whole.formula);
  }

  void add_collective(const Node& node, int buffer) {
    const int stage = add_draft(node, {}, buffer);
    for (const Node& source : node.sources()) {
      require_row_major(source);
      const size_t place = ask(source, {stage, {Shape(source.rank(), 0), always()}});
      drafts_[stage].results.emplace_back(source, place);
    }
  }

  // Nothing may be scattered into an axis that turns out to be empty.
  static Shape update_shape(const Node& node) {
    Shape shape = node.source(1).shape();
    if (node.op() == Op::Scatter) {
      shape[node.arg(0)] = shape[node.arg(0)] * min(node.dim(node.arg(0)), 1);
    }
    return shape;
  }

  void pass_on(const Node& node, Request& request) {
    Draft& draft = drafts_[request.stage];
    const Formula& formula = request.formula;
    const bool reduces = !formula.axes.empty();
    const bool dot = reduces && node.op() == Op::Contract;
    draft.operations += compile_cost(node);
    draft.wanted.erase(node);
    draft.has_dot |= dot;
    draft.has_loop |= reduces && !dot;
    Kernel& kernel = draft.stage.kernel;
    const uint64_t used = axes_in(request.element);
    if (reduces && used != bits_of(kernel.axes)) kernel.row_axes |= used;
    const double repeats =
        reduces ? points_of(kernel.axes, used) * points_of(formula.axes) : request.repeats;
    for (const Operand& operand : formula.operands) {
      const bool divides = node.op() == Op::Reshape && !is_plain(operand.element);
      request.operands.push_back(
          ask(node.source(operand.source),
              {.stage = request.stage,
               .element = operand.element,
               .repeats = repeats,
               .in_loop = request.in_loop || reduces,
               .direct = request.direct || dot,
               .slides = request.slides || node.op() == Op::Window,
               .divisions = request.divisions + (divides ? 1 : 0),
               .lookups = request.lookups + (node.op() == Op::Gather ? 1 : 0)}));
    }
  }

  Shape buffer_index(int buffer, const Node& node, const Shape& index) const {
    if (pipeline_.buffers[buffer].shape == node.shape()) return index;
    return {flatten_index(index, node.shape())};
  }

  void build(const Node& node) {
    NodePlan& plan = plans_[node];
    for (Request& request : plan.requests) {
      const Element& element = request.element;
      if (plan.buffer != no_buffer) {
        const Shape index = buffer_index(plan.buffer, node, element.index);
        request.value = make_load(plan.buffer, node.dtype(), index, element.mask);
        continue;
      }
      Nodes values;
      for (size_t i = 0; i < request.operands.size(); ++i) {
        const Node& source = node.source(request.formula.operands[i].source);
        values.push_back(plans_[source].requests[request.operands[i]].value);
      }
      request.value = apply_formula(node, element, request.formula, std::move(values));
    }
  }

  Node store_of(const Draft& draft, Nodes values) const {
    const Node& node = draft.node;
    if (node.op() == Op::Collective && !draft.copies_node) {
      return store_of_collective(node, draft.buffer, values);
    }
    if (!draft.stage.updates) {
      const Node value = draft.copies_node || writes_in_parts(node)
                             ? values[0]
                             : apply_formula(node, {draft.index, always()}, draft.formula, values);
      return make_store(draft.buffer, value, buffer_index(draft.buffer, node, draft.index));
    }
    if (node.op() == Op::Update) {
      return make_store(draft.buffer, values[0], {strided_position(node, 2, draft.index)});
    }
    const Sym& size = node.dim(node.arg(0));
    Shape index = draft.index;
    index[node.arg(0)] = clamped_index(values[0], size);
    return make_scatter(draft.buffer, check_index(values[1], values[0], size, always()),
                        flatten_index(index, node.shape()), static_cast<Op>(node.arg(1)));
  }

  Stage finish(const Draft& draft) {
    Nodes values;
    for (const auto& [node, place] : draft.results) {
      values.push_back(plans_[node].requests[place].value);
    }
    Stage stage = draft.stage;
    stage.kernel.stores = {store_of(draft, std::move(values))};
    if (scatters(stage.kernel.stores[0]) || (is_sequential(draft.node) && !draft.copies_node)) {
      stage.kernel.serial_axes = draft.index[draft.node.arg(0)].axes();
    }
    return stage;
  }

  Nodes order_;
  FusionCost cost_;
  bool enabled_;
  bool one_device_ = true;
  NodeMap<NodePlan> plans_;
  std::vector<Draft> drafts_;
  std::vector<bool> apart_;  // by buffer, for the outputs
  Pipeline pipeline_;
  int serial_ = 0;
};

}  // namespace

Pipeline fuse(const std::vector<Output>& outputs, bool enabled, const Gpus& gpus) {
  const Nodes roots = roots_of(outputs);
  return Fuser(roots, enabled, gpus).run(outputs);
}

}  // namespace tg
