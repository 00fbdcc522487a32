"""Devices, which Python knows by name."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from libtg import _native as c
from libtg._library import context, from_dict
from libtg.errors import DeviceError

__all__ = ["Device"]


@cache
def _open(name: str | None) -> c.Handle:
    return c.tg_device_get(context, name and name.upper())


def device_handle(name: str | None) -> c.Handle:
    """The tg_device of this name; for None, of `Device.DEFAULT`."""
    if name is None:
        return _open(Device.DEFAULT)
    if not isinstance(name, str):
        raise DeviceError(f"a device is one name, such as 'CPU', not {name!r}")
    return _open(name)


@dataclass(frozen=True)
class OpenDevice:
    """What `Device[name]` gives."""

    device: str

    def synchronize(self) -> None:
        """Waits for the kernels that are queued on a GPU. Reading waits by itself."""
        c.tg_synchronize(device_handle(self.device))


class _Devices:
    def __init__(self) -> None:
        self.DEFAULT = c.tg_device_name(_open(None))

    def canonicalize(self, device: str | None) -> str:
        """The name that tensors on this device report."""
        return c.tg_device_name(device_handle(device))

    def get_available_devices(self) -> Iterator[str]:
        """The devices of this machine."""
        return iter(from_dict(c.tg_devices(context)))

    @property
    def default(self) -> OpenDevice:
        """The same as `Device[Device.DEFAULT]`."""
        return self[self.DEFAULT]

    def __getitem__(self, device: str) -> OpenDevice:
        return OpenDevice(self.canonicalize(device))


Device = _Devices()
