#include "api/boundary.h"

#include "base/lock.h"
#include "ops/ops.h"

namespace tg::api {
namespace {

void check_length(size_t count, const char* what) {
  if (count <= 2 * static_cast<size_t>(ops::max_rank)) return;
  fail(Code::Shape, "the ", what, " has ", count, " entries, but a tensor has at most ",
       ops::max_rank, " axes");
}

}  // namespace

const ObjectPtr& object_of(void* handle, const std::string& wanted) {
  const ObjectPtr* object = peek(handle);
  if (object == nullptr) {
    fail(Code::Argument, "expected ", wanted, ", but got ",
         handle == nullptr ? "NULL" : "a pointer that is no handle");
  }
  if ((*object)->kind == HandleKind::Error) throw PassedError(*object);
  return *object;
}

const std::shared_ptr<void>& value_of_kind(void* handle, HandleKind kind) {
  if (const ObjectPtr* object = peek(handle); object != nullptr && (*object)->kind == kind) {
    return (*object)->value;
  }
  fail(Code::Argument, "expected ", kind, ", but got ", object_of(handle, to_string(kind))->kind);
}

Tensors tensors_of(tg_tensor* const* handles, size_t count) {
  const std::span all = array_of(handles, count, "tensors");
  Tensors tensors;
  tensors.reserve(count);
  for (tg_tensor* handle : all) tensors.push_back(get(handle));
  return tensors;
}

Ints integers_of(const int64_t* numbers, size_t count, const char* what) {
  check_length(count, what);
  const std::span all = array_of(numbers, count, what);
  return {all.begin(), all.end()};
}

Shape sizes_of(const int64_t* numbers, size_t count, const char* what) {
  const Ints all = integers_of(numbers, count, what);
  return {all.begin(), all.end()};
}

Shape sizes_of(tg_tensor* const* handles, size_t count, const char* what) {
  check_length(count, what);
  Shape sizes;
  for (tg_tensor* handle : array_of(handles, count, what)) sizes.push_back(size_from(get(handle)));
  return sizes;
}

DType dtype_of(tg_dtype dtype) {
  const auto number = static_cast<int64_t>(dtype);
  if (number < TG_BOOL || number > TG_FLOAT64) fail(Code::DType, "unknown dtype ", number);
  return static_cast<DType>(dtype);
}

Tensors operands_of(std::initializer_list<Operand> operands) {
  Tensors tensors;
  for (const Operand& operand : operands) {
    const bool absent = operand.number || (operand.optional && operand.handle == nullptr);
    tensors.push_back(absent ? nullptr : get(operand.handle));
  }
  const Device device = common_device(tensors);
  auto tensor = tensors.begin();
  for (const Operand& operand : operands) {
    if (operand.number)
      *tensor = Tensor::make(device.context, weak_float(*operand.number, device.index));
    ++tensor;
  }
  return tensors;
}

void hand_out_each(std::initializer_list<tg_tensor**> results,
                   const std::function<Tensors()>& produce) {
  std::vector<tg_tensor*> handles(results.size());
  const auto deliver = [&] {
    auto handle = handles.begin();
    for (tg_tensor** result : results) {
      if (result != nullptr) *result = *handle;
      ++handle;
    }
  };
  try {
    for (tg_tensor** result : results) not_null(result, "pointer for a result");
    hand_out(handles, produce);
  } catch (...) {
    deliver();
    throw;
  }
  deliver();
}

ops::Axes axes_of(const int64_t* axes, size_t count) {
  if (axes == nullptr) return std::nullopt;
  return integers_of(axes, count, "list of axes");
}

void pass_on(tg_error* returned, Code code) {
  if (returned == nullptr) return;
  const ObjectPtr* known = peek(returned);
  const ObjectPtr object = known != nullptr ? *known : nullptr;
  release(returned);
  if (object && object->kind == HandleKind::Error) throw PassedError(object);
  fail(code, "the function returned something that is no error");
}

UserData::~UserData() {
  if (release_ == nullptr) return;
  when_unlocked([user = user_, release = release_] {
    const CallbackScope scope;
    call_host(release, user);
  });
}

}  // namespace tg::api
