//! Making tensors from Rust's data, asking about them, and reading them.

use std::{fmt, mem, slice};

use crate::error::status;
use crate::object::check;
use crate::{ffi, sys, DType, Device, Element, Error, ErrorKind, Object, Result, Tensor};

/// What `tg_dim` and `tg_numel` give for a size that a replay may change.
const CHANGING_SIZE: i64 = -2;

/// # Making tensors from data
impl Tensor {
    /// A copy of row-major data, which must fill the shape exactly.
    pub fn from_slice<T: Element>(device: &Device, shape: &[i64], data: &[T]) -> Tensor {
        // SAFETY: elements have no padding, so all of their bytes are initialised.
        let bytes = unsafe { slice::from_raw_parts(data.as_ptr().cast(), mem::size_of_val(data)) };
        Self::from_data(device, T::DTYPE, shape, bytes)
    }

    /// Zeros.
    pub fn zeros(device: &Device, dtype: DType, shape: &[i64]) -> Tensor {
        Self::full(device, dtype, shape, 0.0)
    }

    /// Ones.
    pub fn ones(device: &Device, dtype: DType, shape: &[i64]) -> Tensor {
        Self::full(device, dtype, shape, 1.0)
    }

    /// What `make` gives, or a tensor that holds its error.
    pub(crate) fn or_error(make: impl FnOnce() -> Result<Tensor>) -> Tensor {
        // SAFETY: the handle is new, and holds an error.
        make().unwrap_or_else(|error| unsafe { Tensor::from_raw(error.to_raw().cast()) })
    }
}

/// # Asking
impl Tensor {
    /// The tensor itself, or the error that it holds. Computes nothing.
    pub fn check(self) -> Result<Tensor> {
        check(&self)?;
        Ok(self)
    }

    /// The element type.
    pub fn dtype(&self) -> Result<DType> {
        check(self)?;
        // SAFETY: the handle is live.
        let raw = unsafe { sys::tg_dtype_of(self.as_raw()) };
        DType::from_raw(raw).ok_or_else(|| {
            Error::new(ErrorKind::DType, format!("dtype number {raw} is newer than this crate"))
        })
    }

    /// The number of axes.
    pub fn ndim(&self) -> Result<usize> {
        // SAFETY: the handle is live.
        let ndim = unsafe { sys::tg_ndim(self.as_raw()) };
        Ok(self.size("ndim", ndim.into())? as usize)
    }

    /// The number of elements. Refuses what [`dim`](Self::dim) does.
    pub fn numel(&self) -> Result<usize> {
        // SAFETY: the handle is live.
        let numel = unsafe { sys::tg_numel(self.as_raw()) };
        Ok(self.size("numel", numel)? as usize)
    }

    /// One axis's size. Refuses a size that a replay may change: use [`dim_sym`](Self::dim_sym).
    pub fn dim(&self, axis: i32) -> Result<i64> {
        // SAFETY: the handle is live.
        let size = unsafe { sys::tg_dim(self.as_raw(), axis) };
        if size < 0 {
            // Unlike `tg_dim`, this says what is wrong with an axis.
            check(&self.dim_sym(axis))?;
        }
        self.size("dim", size)
    }

    /// Every axis's size. Refuses what [`dim`](Self::dim) does.
    pub fn shape(&self) -> Result<Vec<i64>> {
        (0..self.ndim()? as i32).map(|axis| self.dim(axis)).collect()
    }

    /// Turns the negative answers of C into errors.
    fn size(&self, operation: &str, answer: i64) -> Result<i64> {
        if answer >= 0 {
            return Ok(answer);
        }
        check(self)?;
        let (kind, reason) = match answer {
            CHANGING_SIZE => (ErrorKind::Jit, "a replay may change the size: use dim_sym"),
            _ => (ErrorKind::Shape, "the size is not known"),
        };
        Err(Error::new(kind, format!("{operation}: {reason}")))
    }
}

/// # Reading
impl Tensor {
    /// Computes the tensor and copies it out in row-major order. Refuses a `T` that is not its
    /// dtype: [`cast`](Self::cast) it first.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        self.expect_dtype::<T>("to_vec")?;
        self.read(self.numel()?)
    }

    /// The same into your memory, which must have room for exactly its elements.
    pub fn read_into<T: Element>(&self, out: &mut [T]) -> Result<()> {
        self.expect_dtype::<T>("read_into")?;
        // SAFETY: `out` is ours to write.
        unsafe { self.read_raw(out.as_mut_ptr(), out.len()) }
    }

    /// The same as bytes, for any dtype. [`from_data`](Self::from_data) is the way back.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.read(self.numel()? * self.dtype()?.size())
    }

    /// The only element, which must be a `T`. [`to_f64`](Self::to_f64) takes any dtype.
    pub fn item<T: Element>(&self) -> Result<T> {
        self.expect_dtype::<T>("item")?;
        if self.numel()? != 1 {
            let shape = self.shape()?;
            let message = format!("item: the tensor must have one element, not shape {shape:?}");
            return Err(Error::new(ErrorKind::Shape, message));
        }
        Ok(self.read(1)?[0])
    }

    /// The only element, of any dtype, converted.
    pub fn to_f64(&self) -> Result<f64> {
        let mut value = 0.0;
        // SAFETY: the handle is live, and `value` is ours to write.
        unsafe { status(sys::tg_item(self.as_raw(), &mut value)) }?;
        Ok(value)
    }

    fn expect_dtype<T: Element>(&self, operation: &str) -> Result<()> {
        let (found, wanted) = (self.dtype()?, T::DTYPE);
        if found == wanted {
            return Ok(());
        }
        let message = format!("{operation}: the tensor is {found}, not {wanted}: cast it first");
        Err(Error::new(ErrorKind::DType, message))
    }

    fn read<T: Element>(&self, count: usize) -> Result<Vec<T>> {
        let mut values = ffi::reserved(count)?;
        // SAFETY: there is room for `count`, and success means that all of them were written.
        unsafe {
            self.read_raw(values.as_mut_ptr(), count)?;
            values.set_len(count);
        }
        Ok(values)
    }

    /// Writes `count` valid elements, or on failure none.
    ///
    /// # Safety
    ///
    /// `out` is good for writing that many.
    unsafe fn read_raw<T: Element>(&self, out: *mut T, count: usize) -> Result<()> {
        // SAFETY: the caller's promise. libtg refuses a size that is not the tensor's.
        unsafe { status(sys::tg_read(self.as_raw(), out.cast(), count * mem::size_of::<T>())) }?;
        if T::DTYPE == DType::Bool {
            // Any bits make a number, but a bool must be 0 or 1, even if foreign memory held it.
            // SAFETY: the bytes have just been written.
            for byte in unsafe { slice::from_raw_parts_mut(out.cast::<u8>(), count) } {
                *byte = u8::from(*byte != 0);
            }
        }
        Ok(())
    }
}

/// The dtype and shape, with `?` for a size that may change, or the error. Computes nothing.
impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.dtype().and_then(|dtype| Ok((dtype, self.ndim()?))) {
            Ok((dtype, ndim)) => {
                let size = |axis| self.dim(axis).map_or("?".to_owned(), |size| size.to_string());
                let shape: Vec<_> = (0..ndim as i32).map(size).collect();
                write!(f, "Tensor({dtype} [{}])", shape.join(", "))
            }
            Err(error) => write!(f, "Tensor(error: {error})"),
        }
    }
}
