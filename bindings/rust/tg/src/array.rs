//! Conversions to and from the ndarray crate.

use ndarray::{Array, ArrayBase, Data, Dimension, IxDyn};

use crate::callback::Kept;
use crate::wrap::READ_ONLY;
use crate::{ffi, Device, Element, Error, ErrorKind, Result, Tensor};

/// # With the `ndarray` feature
impl Tensor {
    /// A copy of an array or a view, in any layout.
    pub fn from_array<T: Element, D: Dimension>(
        device: &Device,
        array: &ArrayBase<impl Data<Elem = T>, D>,
    ) -> Tensor {
        let shape = shape_of(array.shape());
        if let Some(elements) = array.as_slice() {
            return Tensor::from_slice(device, &shape, elements);
        }
        Tensor::or_error(|| {
            // A broadcast view may stand for more than memory holds.
            let mut elements = ffi::reserved(array.len())?;
            elements.extend(array.iter().copied());
            Ok(Tensor::from_slice(device, &shape, &elements))
        })
    }

    /// A tensor over an array's own memory, in any layout, with no copy. As with
    /// [`wrap`](Self::wrap), it refuses assignments.
    pub fn wrap_array<T: Element, D: Dimension + 'static>(
        device: &Device,
        array: Array<T, D>,
    ) -> Tensor {
        let shape = shape_of(array.shape());
        let strides: Vec<i64> = array.strides().iter().map(|&stride| stride as i64).collect();
        let (owner, first) = Kept::lending(array, |array| array.as_ptr().cast_mut());
        // SAFETY: an owned array has a stride for each axis, and lies in one initialised
        // allocation, which `owner` keeps unchanged and libtg only reads.
        unsafe { Self::over(device, &shape, Some(&strides), first, owner, READ_ONLY) }
    }

    /// Computes the tensor and copies it to an array. Refuses another dtype or number of axes.
    pub fn to_array<T: Element, D: Dimension>(&self) -> Result<Array<T, D>> {
        let shape: Vec<usize> = self.shape()?.into_iter().map(|size| size as usize).collect();
        let refuse = |reason: String| Error::new(ErrorKind::Shape, format!("to_array: {reason}"));
        if let Some(ndim) = D::NDIM.filter(|&ndim| ndim != shape.len()) {
            return Err(refuse(format!("the shape {shape:?} does not have {ndim} axes")));
        }
        Array::from_shape_vec(IxDyn(&shape), self.to_vec()?)
            .and_then(Array::into_dimensionality)
            .map_err(|error| refuse(error.to_string()))
    }
}

impl<T: Element, D: Dimension> TryFrom<&Tensor> for Array<T, D> {
    type Error = Error;

    fn try_from(tensor: &Tensor) -> Result<Self> {
        tensor.to_array()
    }
}

/// ndarray's sizes all fit an `isize`.
fn shape_of(sizes: &[usize]) -> Vec<i64> {
    sizes.iter().map(|&size| size as i64).collect()
}
