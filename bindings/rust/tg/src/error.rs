//! Errors, and their passage to and from libtg's handles.

use std::error::Error as StdError;
use std::ffi::CString;
use std::{fmt, io};

use crate::{callback, ffi, sys, ErrorKind};

/// A result whose error is libtg's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

type Cause = Box<dyn StdError + Send + Sync>;

/// What went wrong: a [kind](Self::kind), and a message or an error of another type.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    cause: Cause,
}

impl Error {
    /// An error with a message, or around one of your own. If a JIT's closure returns it, the caller
    /// can [`downcast`](Self::downcast) it.
    pub fn new(kind: ErrorKind, cause: impl Into<Box<dyn StdError + Send + Sync>>) -> Self {
        Self { kind, cause: cause.into() }
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The error inside, if it is an `E`. For a file that libtg can't use, that is an [`io::Error`].
    pub fn downcast_ref<E: StdError + 'static>(&self) -> Option<&E> {
        self.cause.downcast_ref()
    }

    /// The error inside if it is an `E`, and otherwise `self` again.
    pub fn downcast<E: StdError + 'static>(self) -> Result<E, Self> {
        match self.cause.downcast() {
            Ok(cause) => Ok(*cause),
            Err(cause) => Err(Self { kind: self.kind, cause }),
        }
    }

    /// A new handle that holds this kind and message.
    pub(crate) fn to_raw(&self) -> *mut sys::tg_error {
        let message = CString::new(self.to_string().replace('\0', "\\0")).unwrap_or_default();
        // SAFETY: the message ends in a zero byte, and is copied.
        unsafe { sys::tg_error_new(self.kind.to_raw(), message.as_ptr()) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.fmt(f)
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        // Not the cause itself, whose message is this error's own.
        self.cause.source()
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(ErrorKind::Io, error)
    }
}

/// For code that gives an [`io::Result`]. An [`io::Error`] inside comes out again.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        error.downcast().unwrap_or_else(io::Error::other)
    }
}

/// libtg passes on the system's words for a failure, but not its number.
fn io_kind_of(message: &str) -> io::ErrorKind {
    /// Linux has no error number above this.
    const LAST_ERRNO: i32 = 133;
    let words = format!("{} (os error", message.rsplit(": ").next().unwrap_or_default());
    let mut errors = (1..=LAST_ERRNO).map(io::Error::from_raw_os_error);
    errors.find(|e| e.to_string().starts_with(&words)).map_or(io::ErrorKind::Other, |e| e.kind())
}

/// The outcome of a call that has just returned. If a callback made it fail, that callback's own
/// error is returned, or its panic goes on.
///
/// # Safety
///
/// `error` is null, or a reference that the caller hands over.
pub(crate) unsafe fn status(error: *mut sys::tg_error) -> Result<()> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: the handle is live until it is released, and its message is copied before that.
    let reported = unsafe {
        let kind = ErrorKind::from_raw(sys::tg_error_code(error)).unwrap_or(ErrorKind::Internal);
        let message = ffi::string(sys::tg_error_message(error));
        sys::tg_release(error.cast());
        match kind {
            ErrorKind::Io => io::Error::new(io_kind_of(&message), message).into(),
            _ => Error::new(kind, message),
        }
    };
    Err(callback::take_failure().unwrap_or(reported))
}
