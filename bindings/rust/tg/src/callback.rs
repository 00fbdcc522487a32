//! Running Rust code that libtg calls back. No panic may unwind through C, so a callback's failure
//! waits here while an error handle makes the way out.

use std::any::Any;
use std::cell::Cell;
use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};
use std::ptr;

use crate::{sys, Error, ErrorKind, Result};

enum Failure {
    Error(Error),
    Panic(Box<dyn Any + Send>),
}

thread_local! {
    /// One place serves nested calls too, since each empties it before the closure around it goes on.
    static FAILURE: Cell<Option<Failure>> = const { Cell::new(None) };
}

/// Runs the body of a callback, and gives what the callback returns to libtg.
pub(crate) fn run(body: impl FnOnce() -> Result<()>) -> *mut sys::tg_error {
    // Unwind safety is the caller's to judge, as if C were not there: the panic goes on in it.
    // Making the handle is inside too, since it runs the `Display` of the user's error.
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| body().map_err(|e| (e.to_raw(), e))));
    let (handle, failure) = match outcome {
        Ok(Ok(())) => (ptr::null_mut(), None),
        Ok(Err((handle, error))) => (handle, Some(Failure::Error(error))),
        Err(payload) => {
            let error = Error::new(ErrorKind::Internal, "the callback panicked");
            (error.to_raw(), Some(Failure::Panic(payload)))
        }
    };
    // Success empties the place, since a JIT may answer a failed capture with a plain call. A
    // thread that is ending may have lost the place, and then reports what the handle holds.
    quietly(|| _ = FAILURE.try_with(|place| place.set(failure)));
    handle
}

/// The error of the callback that failed the call just made, if one did. Resumes its panic.
pub(crate) fn take_failure() -> Option<Error> {
    match FAILURE.try_with(Cell::take).ok()?? {
        Failure::Error(error) => Some(error),
        Failure::Panic(payload) => panic::resume_unwind(payload),
    }
}

/// A value for libtg to keep: the `user` and `release` arguments of a C function.
pub(crate) struct Kept {
    pub user: *mut c_void,
    pub release: Option<unsafe extern "C" fn(*mut c_void)>,
}

impl Kept {
    /// `value` stays at `user` until libtg drops it, which may be at any time and on any thread.
    pub fn new<T: Send + 'static>(value: T) -> Self {
        unsafe extern "C" fn release<T>(user: *mut c_void) {
            // SAFETY: `user` is the box made below, and libtg releases it once, after its last use.
            quietly(|| drop(unsafe { Box::from_raw(user.cast::<T>()) }));
        }
        Self { user: Box::into_raw(Box::new(value)).cast(), release: Some(release::<T>) }
    }

    /// Keeps an owner of memory, and tells where that is. `look` sees the owner in its final place,
    /// and nothing touches it again until it is dropped, so what `look` borrows stays as it is.
    pub fn lending<T: Send + 'static, R>(owner: T, look: impl FnOnce(&T) -> R) -> (Self, R) {
        let kept = Self::new(owner);
        // SAFETY: `user` points to the `T` that was just boxed, which libtg has yet to see.
        let found = look(unsafe { &*kept.user.cast::<T>() });
        (kept, found)
    }

    /// Drops a value that is not given to libtg after all.
    pub fn discard(self) {
        if let Some(release) = self.release {
            // SAFETY: `release` fits `user`, and nobody else has either.
            unsafe { release(self.user) }
        }
    }
}

/// Runs destructors where a panic has no caller to go on in. The panic hook still reports it.
fn quietly(drop_something: impl FnOnce()) {
    _ = panic::catch_unwind(AssertUnwindSafe(drop_something));
}
