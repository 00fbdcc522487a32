//! Tensors over memory that libtg does not own.

use std::ffi::CStr;
use std::ptr;

use crate::callback::Kept;
use crate::error::status;
use crate::{sys, Device, Element, Error, ErrorKind, Object, Result, Tensor};

/// Rust's owners lend their memory only to be read.
pub(crate) const READ_ONLY: &CStr = c"readonly=on";

/// # Sharing memory
impl Tensor {
    /// A tensor over row-major data, with no copy: a `Vec`, a `Box`, an `Arc<[T]>`, a static slice.
    ///
    /// The tensor refuses assignments; its [`deep_clone`](Self::deep_clone) takes them. `data` is
    /// dropped, perhaps on another thread, when nothing needs it any more.
    pub fn wrap<T: Element>(
        device: &Device,
        shape: &[i64],
        data: impl AsRef<[T]> + Send + 'static,
    ) -> Tensor {
        // The length is taken from the same look as the address, since `as_ref` may be fickle.
        let (owner, elements) = Kept::lending(data, |data| ptr::from_ref(data.as_ref()));
        Tensor::or_error(|| {
            if count_of(shape) != Some(elements.len()) {
                owner.discard();
                let count = elements.len();
                let message = format!("wrap: {count} elements don't make the shape {shape:?}");
                return Err(Error::new(ErrorKind::Shape, message));
            }
            let first = elements.cast::<T>().cast_mut();
            // SAFETY: the shape covers just those elements, which `owner` keeps unchanged, and
            // libtg only reads them.
            Ok(unsafe { Self::over(device, shape, None, first, owner, READ_ONLY) })
        })
    }

    /// A tensor over any memory, with no copy. Assignments write into it.
    ///
    /// `data` points to the first element. `strides` count elements and may be negative; `None`
    /// means row-major. `owner` is dropped, perhaps on another thread, when libtg is done with the
    /// memory, which may be long after this tensor is dropped.
    ///
    /// # Safety
    ///
    /// - Everything from the lowest element to the highest is initialised, and good for reading and
    ///   writing until `owner` is dropped.
    /// - While the tensor or a view of it is assigned to, nothing else uses that memory, through
    ///   libtg or not.
    /// - You write to it only once the results that read it are realized, and then call
    ///   [`mark_changed`](Self::mark_changed).
    pub unsafe fn from_raw_parts<T: Element>(
        device: &Device,
        shape: &[i64],
        strides: Option<&[i64]>,
        data: *mut T,
        owner: impl Send + 'static,
    ) -> Tensor {
        Tensor::or_error(|| {
            if let Some(strides) = strides.filter(|strides| strides.len() != shape.len()) {
                let message =
                    format!("wrap: the strides {strides:?} don't fit the shape {shape:?}");
                return Err(Error::new(ErrorKind::Shape, message));
            }
            // SAFETY: there is a stride for each axis, and the rest is the caller's promise.
            Ok(unsafe { Self::over(device, shape, strides, data, Kept::new(owner), c"") })
        })
    }

    /// Computes the tensor and gives the address of its first element, which is good until the
    /// tensor is assigned to or dropped. Unless it is [contiguous](Self::is_contiguous), the other
    /// elements lie at strides from it.
    pub fn data_pointer(&self) -> Result<*const u8> {
        let mut pointer = ptr::null_mut();
        // SAFETY: the handle is live, and `pointer` is ours to write.
        unsafe { status(sys::tg_data_pointer(self.as_raw(), &mut pointer)) }?;
        Ok(pointer.cast_const().cast())
    }

    /// # Safety
    ///
    /// There is a stride for each axis, if any. The memory is as [`from_raw_parts`] asks, except
    /// that with [`READ_ONLY`] it need not be good for writing.
    ///
    /// [`from_raw_parts`]: Self::from_raw_parts
    pub(crate) unsafe fn over<T: Element>(
        device: &Device,
        shape: &[i64],
        strides: Option<&[i64]>,
        data: *mut T,
        owner: Kept,
        options: &CStr,
    ) -> Tensor {
        // SAFETY: the caller's promise. The owner is libtg's from here on, on failure too.
        unsafe {
            Tensor::from_raw(sys::tg_wrap(
                device.as_raw(),
                T::DTYPE.to_raw(),
                shape.as_ptr(),
                strides.map_or(ptr::null(), <[i64]>::as_ptr),
                shape.len(),
                data.cast(),
                owner.release,
                owner.user,
                options.as_ptr(),
            ))
        }
    }
}

/// The elements that a shape holds, unless a size is negative or they are too many to count.
fn count_of(shape: &[i64]) -> Option<usize> {
    shape.iter().try_fold(1usize, |count, &size| count.checked_mul(size.try_into().ok()?))
}
