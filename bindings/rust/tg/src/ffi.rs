//! Text and lists on their way to and from C.

use std::ffi::{c_char, CStr, CString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;

use crate::{sys, Error, ErrorKind, Object, Result, Tensor};

pub(crate) fn c_text(text: impl AsRef<[u8]>) -> Result<CString> {
    CString::new(text.as_ref()).map_err(|_| {
        let text = String::from_utf8_lossy(text.as_ref());
        Error::new(ErrorKind::Argument, format!("the text {text:?} has a zero byte in it"))
    })
}

pub(crate) fn c_path(path: impl AsRef<Path>) -> Result<CString> {
    c_text(path.as_ref().as_os_str().as_bytes())
}

/// A copy of C's text; empty for null.
///
/// # Safety
///
/// `text` is null, or ends in a zero byte.
pub(crate) unsafe fn string(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

/// The object's handle, or null.
pub(crate) fn optional<T: Object>(object: Option<&T>) -> *mut T::Raw {
    object.map_or(ptr::null_mut(), T::as_raw)
}

/// The objects' handles, which are good while the objects are borrowed.
pub(crate) fn handles<T: Object>(objects: &[impl AsRef<T>]) -> Vec<*mut T::Raw> {
    objects.iter().map(|object| object.as_ref().as_raw()).collect()
}

/// An empty list with room for `count`, or an error where `Vec` would end the process.
pub(crate) fn reserved<T>(count: usize) -> Result<Vec<T>> {
    let mut list = Vec::new();
    list.try_reserve_exact(count).map_err(|_| {
        Error::new(ErrorKind::Memory, format!("out of memory for a Vec of {count} elements"))
    })?;
    Ok(list)
}

/// Room for a C function to put `count` tensors in.
pub(crate) fn places(count: usize) -> Result<Vec<*mut sys::tg_tensor>> {
    /// libtg refuses a longer array, so memory would be filled for nothing.
    const MOST_RESULTS: usize = 1 << 24;
    if count > MOST_RESULTS {
        let message = format!("the number of results, {count}, is past 2^24");
        return Err(Error::new(ErrorKind::Argument, message));
    }
    Ok(vec![ptr::null_mut(); count])
}

/// The tensors that a C function put in its [`places`].
///
/// # Safety
///
/// Each is null, or a reference that the caller hands over.
pub(crate) unsafe fn tensors(places: Vec<*mut sys::tg_tensor>) -> Vec<Tensor> {
    // SAFETY: the caller's promise.
    let adopt = |raw| unsafe { Tensor::from_raw(raw) };
    places.into_iter().filter(|raw| !raw.is_null()).map(adopt).collect()
}
