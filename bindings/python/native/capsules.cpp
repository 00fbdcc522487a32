#include "native/capsules.h"

#include <array>
#include <new>

#include "native/gil.h"
#include "native/handle.h"

namespace tg::python {
namespace {

// Each version wraps the same description of an array, which only the library reads.
using Array = std::array<uint64_t, 6>;
constexpr uint64_t read_only = 1;

// A consumer renames a capsule when it takes the tensor over.
struct Versioned {
  static constexpr const char* fresh = "dltensor_versioned";
  static constexpr const char* used = "used_dltensor_versioned";

  std::array<uint32_t, 2> version = {1, 0};
  void* owner = nullptr;
  void (*deleter)(Versioned* self) = nullptr;
  uint64_t flags = 0;
  Array array = {};
};

struct Unversioned {
  static constexpr const char* fresh = "dltensor";
  static constexpr const char* used = "used_dltensor";

  Array array = {};
  void* owner = nullptr;
  void (*deleter)(Unversioned* self) = nullptr;
};

template <class Managed>
void discard(Managed* managed) {
  if (managed->deleter != nullptr) managed->deleter(managed);
}

// Takes `from` over. These functions pass null on, as a failure.
template <class To, class From>
To* converted(From* from) {
  if (from == nullptr) return nullptr;
  To* to = new (std::nothrow) To;
  if (to == nullptr) {
    discard(from);
    PyErr_NoMemory();
    return nullptr;
  }
  to->array = from->array;
  to->owner = from;
  to->deleter = [](To* self) {
    discard(static_cast<From*>(self->owner));
    delete self;
  };
  return to;
}

template <class Managed>
Managed* contents(PyObject* capsule) {
  return static_cast<Managed*>(PyCapsule_GetPointer(capsule, Managed::fresh));
}

template <class Managed>
PyObject* packed(Managed* managed) {
  if (managed == nullptr) return nullptr;
  PyObject* capsule = PyCapsule_New(managed, Managed::fresh, [](PyObject* self) {
    if (PyCapsule_IsValid(self, Managed::fresh) != 0) discard(contents<Managed>(self));
  });
  if (capsule == nullptr) discard(managed);
  return capsule;
}

template <class Managed>
Managed* unpacked(PyObject* capsule) {
  auto* managed = contents<Managed>(capsule);
  return managed != nullptr && PyCapsule_SetName(capsule, Managed::used) == 0 ? managed : nullptr;
}

}  // namespace

PyObject* to_capsule(PyObject* /*module*/, PyObject* arguments) {
  Held tensor;
  int versioned = 0;
  if (PyArg_ParseTuple(arguments, "O&p", to_held, &tensor, &versioned) == 0) return nullptr;
  DLManagedTensorVersioned* lent = nullptr;
  tg_error* error = nullptr;
  {
    const WithoutGil released;
    error = tg_to_dlpack(static_cast<tg_tensor*>(tensor.get()), &lent);
  }
  if (!succeeded(error)) return nullptr;
  auto* managed = reinterpret_cast<Versioned*>(lent);
  if (versioned != 0) return packed(managed);
  if ((managed->flags & read_only) == 0) return packed(converted<Unversioned>(managed));
  discard(managed);
  return PyErr_Format(PyExc_BufferError, "only DLPack 1 can say that memory is read-only");
}

PyObject* from_capsule(PyObject* /*module*/, PyObject* arguments) {
  Held device;
  PyObject* capsule = nullptr;
  if (PyArg_ParseTuple(arguments, "O&O", to_held, &device, &capsule) == 0) return nullptr;
  Versioned* managed = PyCapsule_IsValid(capsule, Unversioned::fresh) != 0
                           ? converted<Versioned>(unpacked<Unversioned>(capsule))
                           : unpacked<Versioned>(capsule);
  if (managed == nullptr) return nullptr;
  return tensor_for(tg_from_dlpack(static_cast<tg_device*>(device.get()),
                                   reinterpret_cast<DLManagedTensorVersioned*>(managed)));
}

}  // namespace tg::python
