//! A context's devices, counters and log.

use std::ffi::{c_char, c_void};
use std::ptr;
use std::sync::mpsc::Sender;

use crate::callback::Kept;
use crate::error::status;
use crate::object::checked;
use crate::{ffi, sys, Context, Device, Error, ErrorKind, Object, Result};

impl Context {
    /// The device that the context's options or `TG_DEVICE` name, and otherwise the CPU.
    pub fn default_device(&self) -> Result<Device> {
        // SAFETY: the handle is live, the name may be null, and the result is a new reference.
        unsafe { checked(sys::tg_device_get(self.as_raw(), ptr::null())) }
    }

    /// The device of this name, such as "CPU" or "CPU:1".
    pub fn device(&self, name: &str) -> Result<Device> {
        let name = ffi::c_text(name)?;
        // SAFETY: the arguments outlive the call, and the result is a new reference.
        unsafe { checked(sys::tg_device_get(self.as_raw(), name.as_ptr())) }
    }

    /// One of the counters that `tg_counter` lists, such as "kernels_run", "kernels_compiled",
    /// "live_tensors", "live_bytes" and "peak_bytes". Refuses an unknown name.
    pub fn counter(&self, name: &str) -> Result<u64> {
        let text = ffi::c_text(name)?;
        // SAFETY: the arguments outlive the call.
        let count = unsafe { sys::tg_counter(self.as_raw(), text.as_ptr()) };
        u64::try_from(count)
            .map_err(|_| Error::new(ErrorKind::Argument, format!("there is no counter {name:?}")))
    }

    /// Sends the context's debug text down a channel, a line or a block at a time; `None` restores
    /// stderr.
    ///
    /// It is no closure because libtg logs in the midst of its work, when using a tensor would not
    /// be safe.
    pub fn set_log(&self, channel: Option<Sender<String>>) -> Result<()> {
        unsafe extern "C" fn log(user: *mut c_void, text: *const c_char) {
            // SAFETY: `user` is the sender kept below, which is `Sync`, and the text is a C string.
            let (sender, text) = unsafe { (&*user.cast::<Sender<String>>(), ffi::string(text)) };
            // With the receiver gone, nobody wants the text.
            _ = sender.send(text);
        }
        let context = self.as_raw();
        // SAFETY: `log` fits what is kept, which is libtg's from here on, and all may be null.
        unsafe {
            status(match channel.map(Kept::new) {
                Some(kept) => sys::tg_context_set_log(context, Some(log), kept.user, kept.release),
                None => sys::tg_context_set_log(context, None, ptr::null_mut(), None),
            })
        }
    }
}
