// Groups of processes.
#include "api/boundary.h"
#include "api/models.h"
#include "base/lock.h"
#include "runtime/group/attendance.h"
#include "train/group.h"

template <>
struct tg::api::Behind<tg_group> : BehindIs<Group, HandleKind::Group> {};

using namespace tg;
using namespace tg::api;

namespace {

// The other arguments are looked at inside `call`, so that the other ranks hear of a bad one.
template <class Call>
auto attend(tg_group* handle, const Call& call) {
  const std::shared_ptr<Group> group = get(handle);
  const Lock running(group->context().run_mutex);
  const Attendance attendance(group->context());
  return call(*group);
}

}  // namespace

tg_group* tg_group_join(tg_context* context, const char* options) {
  return make<tg_group>("group_join",
                        [&] { return std::make_shared<Group>(get(context), options); });
}

tg_error* tg_group_leave(tg_group* group) {
  return attempt("group_leave", [&] { get(group)->leave(); });
}

int tg_group_rank(tg_group* group) {
  return ask(-1, [&] { return get(group)->members().rank(); });
}

int tg_group_size(tg_group* group) {
  return ask(-1, [&] { return get(group)->members().size(); });
}

int64_t tg_group_bytes_sent(tg_group* group) {
  return ask<int64_t>(-1, [&] { return get(group)->members().bytes_sent(); });
}

tg_tensor* tg_group_all_reduce(tg_group* group, tg_tensor* x, const char* options) {
  return make<tg_tensor>("group_all_reduce", [&] {
    return attend(group, [&](const Group& ranks) { return ranks.all_reduce(get(x), options); });
  });
}

tg_tensor* tg_group_all_gather(tg_group* group, tg_tensor* x) {
  return make<tg_tensor>("group_all_gather", [&] {
    return attend(group, [&](const Group& ranks) { return ranks.all_gather(get(x)); });
  });
}

tg_tensor* tg_group_broadcast(tg_group* group, tg_tensor* x, int root) {
  return make<tg_tensor>("group_broadcast", [&] {
    return attend(group, [&](const Group& ranks) { return ranks.broadcast(get(x), root); });
  });
}

tg_error* tg_group_broadcast_state(tg_group* group, void* model, int root) {
  return attempt("group_broadcast_state", [&] {
    attend(group, [&](const Group& ranks) { ranks.broadcast_state(state_of(model), root); });
  });
}

tg_error* tg_group_average_gradients(tg_group* group, tg_tensor* const* parameters, size_t count,
                                     const char* options) {
  return attempt("group_average_gradients", [&] {
    attend(group, [&](const Group& ranks) {
      ranks.average_gradients(tensors_of(parameters, count), options);
    });
  });
}
