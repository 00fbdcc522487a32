//! What all of libtg's handles have in common.

use std::ffi::c_void;
use std::fmt;
use std::mem::ManuallyDrop;

use crate::error::status;
use crate::{ffi, sys, Error, ErrorKind, Result};

pub(crate) mod sealed {
    /// Keeps [`Object`](super::Object) to this crate's types. It has no methods, since a bound on
    /// `Object` would let any crate call them.
    pub trait Sealed {
        /// What `tg_kind_of` says of such an object; `None` if it may be of any kind.
        const KIND: Option<&'static str>;
    }
}

/// One reference to a live handle of any kind.
#[derive(Debug)]
pub(crate) struct Handle(pub *mut c_void);

// SAFETY: libtg lets any thread use and release any handle, and several at once.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

impl Clone for Handle {
    fn clone(&self) -> Self {
        // SAFETY: the handle is live.
        Self(unsafe { sys::tg_retain(self.0) })
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: this reference is ours, and is not used again.
        unsafe { sys::tg_release(self.0) }
    }
}

/// Any of libtg's objects: what a [`Dict`](crate::Dict) holds, and what a file is saved from.
pub trait Object: sealed::Sealed + Clone + Send + Sync {
    /// Its type in C.
    type Raw;

    /// The handle, for [`sys`]. It stays `self`'s.
    fn as_raw(&self) -> *mut Self::Raw;

    /// The handle, which is now the caller's to release.
    fn into_raw(self) -> *mut Self::Raw {
        ManuallyDrop::new(self).as_raw()
    }

    /// Takes over a handle from [`sys`].
    ///
    /// # Safety
    ///
    /// `raw` is a live handle of this kind, or one that holds an error. The caller hands over a
    /// reference to it that no scope owns.
    unsafe fn from_raw(raw: *mut Self::Raw) -> Self;

    /// The same object, as one of any kind: for a list that mixes kinds.
    fn to_any(&self) -> AnyObject {
        // SAFETY: the handle is live.
        unsafe { retained(self.as_raw().cast()) }
    }
}

/// The error that the object holds, if any.
pub(crate) fn check(object: &impl Object) -> Result<()> {
    // SAFETY: the handle is live, and the error is a new reference.
    unsafe { status(sys::tg_check(object.as_raw().cast())) }
}

/// The object that a C function made, or the error that its handle holds.
///
/// # Safety
///
/// As for [`Object::from_raw`].
pub(crate) unsafe fn checked<T: Object>(raw: *mut T::Raw) -> Result<T> {
    // SAFETY: the caller's promise.
    let object = unsafe { T::from_raw(raw) };
    check(&object)?;
    Ok(object)
}

/// The same for a function whose result may be of any kind.
///
/// # Safety
///
/// As for [`Object::from_raw`].
pub(crate) unsafe fn checked_as<T: Object>(raw: *mut c_void) -> Result<T> {
    // SAFETY: the caller's promise.
    unsafe { checked::<AnyObject>(raw) }?.downcast()
}

/// An object for a handle that is only lent.
///
/// # Safety
///
/// `raw` is a live handle of this kind.
pub(crate) unsafe fn retained<T: Object>(raw: *mut T::Raw) -> T {
    // SAFETY: the handle is live, and the reference that is handed over is a new one.
    unsafe { T::from_raw(sys::tg_retain(raw.cast()).cast()) }
}

/// Declares the Rust type of one kind of handle.
macro_rules! object {
    ($(#[$attribute:meta])* $name:ident($raw:ty), $kind:expr) => {
        $(#[$attribute])*
        #[derive(Clone)]
        pub struct $name($crate::object::Handle);

        impl $crate::object::sealed::Sealed for $name {
            const KIND: Option<&'static str> = $kind;
        }

        impl $crate::Object for $name {
            type Raw = $raw;

            fn as_raw(&self) -> *mut $raw {
                self.0 .0.cast()
            }

            unsafe fn from_raw(raw: *mut $raw) -> Self {
                Self($crate::object::Handle(raw.cast()))
            }
        }

        impl AsRef<$name> for $name {
            fn as_ref(&self) -> &Self {
                self
            }
        }
    };
}
pub(crate) use object;

object! {
    /// An object whose kind is known only at run time, such as that of an unknown file.
    AnyObject(c_void), None
}

impl AnyObject {
    /// Its type's name in lower case, such as "tensor" or "jit".
    pub fn kind(&self) -> String {
        // SAFETY: the handle is live, and the text lives for ever.
        unsafe { ffi::string(sys::tg_kind_of(self.as_raw())) }
    }

    /// The same object as a `T`. Refuses another kind.
    pub fn downcast<T: Object>(&self) -> Result<T> {
        let found = self.kind();
        match T::KIND {
            Some(wanted) if wanted != found => {
                let message = format!("expected an object of kind {wanted}, not {found}");
                Err(Error::new(ErrorKind::Argument, message))
            }
            // SAFETY: the handle is live, and of that kind.
            _ => Ok(unsafe { retained(self.as_raw().cast()) }),
        }
    }
}

impl fmt::Debug for AnyObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AnyObject").field(&self.kind()).finish()
    }
}
