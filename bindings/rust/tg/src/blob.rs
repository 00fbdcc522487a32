//! A blob as a slice of bytes.

use std::ops::Deref;
use std::{fmt, slice};

use crate::{sys, Blob, Object};

impl Deref for Blob {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the handle is live.
        let (data, size) =
            unsafe { (sys::tg_blob_data(self.as_raw()), sys::tg_blob_size(self.as_raw())) };
        if data.is_null() {
            return &[];
        }
        // SAFETY: a blob's bytes never change, and live as long as it does.
        unsafe { slice::from_raw_parts(data.cast(), size) }
    }
}

impl AsRef<[u8]> for Blob {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

/// The bytes as UTF-8, for blobs that hold text.
impl fmt::Display for Blob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from_utf8_lossy(self))
    }
}
