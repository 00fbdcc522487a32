"""Train, compile and ship a model from one small library, under tinygrad's names."""

from libtg import _native, errors, nn
from libtg.device import Device
from libtg.distributed import Group
from libtg.dtype import dtypes
from libtg.engine.jit import TinyJit
from libtg.errors import Error
from libtg.export import export_graph
from libtg.helpers import Context, GlobalCounters, getenv
from libtg.profile import Profile
from libtg.sizes import Variable
from libtg.tensor import Tensor

__version__ = _native.tg_version()
from_dlpack = Tensor.from_dlpack

__all__ = [
    "Context",
    "Device",
    "Error",
    "GlobalCounters",
    "Group",
    "Profile",
    "Tensor",
    "TinyJit",
    "Variable",
    "dtypes",
    "errors",
    "export_graph",
    "from_dlpack",
    "getenv",
    "nn",
]
