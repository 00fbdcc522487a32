"""An exception for each of the library's error codes, each also the built-in kinds that fit."""

import errno
import os

from libtg import _native as c

__all__ = [
    "ArgumentError",
    "CancelledError",
    "DTypeError",
    "DeviceError",
    "Error",
    "FileError",
    "FormatError",
    "InternalError",
    "JitError",
    "MissingFileError",
    "MissingKeyError",
    "OutOfMemoryError",
    "ShapeError",
    "UnsupportedError",
]


class Error(RuntimeError):
    """Any failure that the library reports."""


class ArgumentError(Error, ValueError, TypeError, IndexError):
    """A wrong kind of argument, a bad option, or a value or index out of range."""


class ShapeError(Error, ValueError, IndexError):
    """Shapes, axes or byte counts that do not fit."""


class DTypeError(Error, TypeError, ValueError):
    """A dtype that is unknown, or that the operation does not take."""


class DeviceError(Error, ValueError):
    """An unknown device, or operands on different ones."""


class MissingKeyError(Error, KeyError):
    """A name that a state dict lacks, or a setting that does not exist."""


class OutOfMemoryError(Error, MemoryError):
    """Out of memory, or over the limit."""


class FileError(OSError, Error):
    """A file that can't be read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """A file or a folder that does not exist."""


class FormatError(Error, ValueError):
    """Damaged data."""


class JitError(Error, ValueError):
    """A call that a replay could not repeat faithfully."""


class UnsupportedError(Error, NotImplementedError):
    """Not available in this build or with these settings."""


class CancelledError(Error):
    """Stopped through a token."""


class InternalError(Error):
    """A fault in libtg."""


_BY_CODE: dict[int, type[Error]] = {
    c.TG_ERR_ARGUMENT: ArgumentError,
    c.TG_ERR_SHAPE: ShapeError,
    c.TG_ERR_DTYPE: DTypeError,
    c.TG_ERR_DEVICE: DeviceError,
    c.TG_ERR_MEMORY: OutOfMemoryError,
    c.TG_ERR_IO: FileError,
    c.TG_ERR_FORMAT: FormatError,
    c.TG_ERR_JIT: JitError,
    c.TG_ERR_UNSUPPORTED: UnsupportedError,
    c.TG_ERR_CANCELLED: CancelledError,
    c.TG_ERR_INTERNAL: InternalError,
}


def _exception_for(code: int, message: bytes) -> Error:
    text = message.decode(errors="backslashreplace")
    if code == c.TG_ERR_ARGUMENT:
        text = text.replace(" with tg_set_requires_grad ", " with requires_grad_() ")
        text = text.replace(" call tg_backward ", " call backward() ")
    if code == c.TG_ERR_IO and text.endswith(os.strerror(errno.ENOENT)):
        return MissingFileError(errno.ENOENT, text)
    return _BY_CODE.get(code, Error)(text)


c.set_error_maker(_exception_for)
