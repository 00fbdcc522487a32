// Sharing memory with other libraries through DLPack.
#include "api/dlpack.h"

#include "api/boundary.h"
#include "runtime/create.h"
#include "runtime/lend.h"

using namespace tg;
using namespace tg::api;

namespace {

dlpack::Element element_for(DType dtype) {
  using dlpack::Kind;
  Kind kind = is_signed(dtype) ? Kind::Int : Kind::UInt;
  if (is_float(dtype)) kind = dtype == DType::BFloat16 ? Kind::BFloat : Kind::Float;
  if (dtype == DType::Bool) kind = Kind::Bool;
  return {kind, static_cast<uint8_t>(8 * size_of(dtype)), 1};
}

DType dtype_for(dlpack::Element element) {
  for (int code = TG_BOOL; code <= TG_FLOAT64; ++code) {
    const DType dtype = dtype_of(static_cast<tg_dtype>(code));
    if (element_for(dtype) == element) return dtype;
  }
  fail(Code::DType, "libtg has no dtype for DLPack's type code ", static_cast<int>(element.kind),
       " with ", static_cast<int>(element.bits), " bits and ", static_cast<int>(element.lanes),
       " lanes");
}

void call_deleter(void* user) {
  auto* managed = static_cast<DLManagedTensorVersioned*>(user);
  if (managed != nullptr && managed->deleter != nullptr) managed->deleter(managed);
}

struct Export {
  Loan loan;
  DLManagedTensorVersioned managed = {};
};

void end_export(DLManagedTensorVersioned* managed) {
  if (is_torn()) return;
  const Visit visit;
  delete static_cast<Export*>(managed->owner);
}

DLManagedTensorVersioned* exported(Loan lent) {
  auto* whole = new Export{std::move(lent)};
  Loan& loan = whole->loan;
  whole->managed = {.major = dlpack::major_version,
                    .minor = 0,
                    .owner = whole,
                    .deleter = end_export,
                    .flags = loan.readonly ? dlpack::read_only : 0,
                    .array = {.data = loan.first,
                              .device_type = dlpack::cpu,
                              .device_id = 0,
                              .ndim = static_cast<int32_t>(loan.shape.size()),
                              .element = element_for(loan.dtype),
                              .shape = loan.shape.data(),
                              .strides = loan.strides.data(),
                              .byte_offset = 0}};
  return &whole->managed;
}

}  // namespace

tg_tensor* tg_from_dlpack(tg_device* device, DLManagedTensorVersioned* managed) {
  UserData owner(managed, call_deleter);
  return make<tg_tensor>("from_dlpack", [&] {
    const Device where = get(device)->device;
    if (not_null(managed, "DLPack tensor")->major != dlpack::major_version) {
      fail(Code::Unsupported, "the tensor is of DLPack ", managed->major, ", not of DLPack 1");
    }
    const dlpack::Array& array = managed->array;
    if (array.device_type != dlpack::cpu) {
      fail(Code::Device, "the tensor is on DLPack's device type ", array.device_type,
           ", not in the CPU's memory");
    }
    const auto ndim = static_cast<size_t>(array.ndim);
    const Shape shape = sizes_of(array.shape, ndim);
    const DType dtype = dtype_for(array.element);
    Borrowed memory = {static_cast<std::byte*>(array.data), std::nullopt,
                       (managed->flags & dlpack::read_only) != 0,
                       std::make_shared<UserData>(std::move(owner))};
    if (memory.data != nullptr) memory.data += array.byte_offset;
    if (array.strides != nullptr) memory.strides = integers_of(array.strides, ndim, "strides");
    return wrap(where, dtype, shape, std::move(memory));
  });
}

tg_error* tg_to_dlpack(tg_tensor* x, DLManagedTensorVersioned** managed) {
  if (managed != nullptr) *managed = nullptr;
  return attempt("to_dlpack", [&] {
    const TensorPtr tensor = get(x);
    DLManagedTensorVersioned** result = not_null(managed, "place for the DLPack tensor");
    *result = exported(lend(tensor));
  });
}
