//! JITs over closures, and their calls.

use std::ffi::c_void;
use std::ptr;

use crate::callback::{self, Kept};
use crate::error::status;
use crate::object::{checked, retained};
use crate::options::JitOptions;
use crate::{ffi, sys, Context, Dict, Error, ErrorKind, Jit, Object, Result, Tensor, Token};

type ByPosition = Box<dyn Fn(Vec<Tensor>) -> Result<Vec<Tensor>> + Send + Sync>;
type ByName = Box<dyn Fn(&Dict) -> Result<Dict> + Send + Sync>;

/// # Making a JIT
///
/// The closure runs on whichever thread calls the JIT, perhaps on several at once or inside itself,
/// and lives as long as the JIT. So it is `Fn + Send + Sync + 'static`: move clones of tensors,
/// layers and optimizers into it. Its `Err` is the result of the call, and its panic goes on in the
/// caller. Either way the JIT can be called again.
///
/// A replay repeats only what the closure did to tensors. Rust values that it read, and branches on
/// them, are fixed at capture. Keep state in a tensor and [`assign`](Tensor::assign) to it: putting
/// a new tensor in its place is refused if that drops the last clone of the old one, and otherwise
/// goes unnoticed, so that replays go on reading the old one.
impl Jit {
    /// A JIT over a closure from `N` tensors to `M`, such as `|[x, y]| Ok([x + y])`.
    pub fn new<const N: usize, const M: usize>(
        context: &Context,
        function: impl Fn([Tensor; N]) -> Result<[Tensor; M]> + Send + Sync + 'static,
    ) -> Result<Jit> {
        Self::new_with(context, &JitOptions::new(), function)
    }

    /// As [`new`](Self::new), with options.
    pub fn new_with<const N: usize, const M: usize>(
        context: &Context,
        options: &JitOptions,
        function: impl Fn([Tensor; N]) -> Result<[Tensor; M]> + Send + Sync + 'static,
    ) -> Result<Jit> {
        Self::new_vec_with(context, options, move |inputs| {
            let count = inputs.len();
            let inputs = inputs.try_into().map_err(|_| {
                refuse(format!("the call has {count} arguments, but the function takes {N}"))
            })?;
            function(inputs).map(Vec::from)
        })
    }

    /// The same for numbers of tensors that are known only at run time.
    pub fn new_vec(
        context: &Context,
        function: impl Fn(Vec<Tensor>) -> Result<Vec<Tensor>> + Send + Sync + 'static,
    ) -> Result<Jit> {
        Self::new_vec_with(context, &JitOptions::new(), function)
    }

    /// As [`new_vec`](Self::new_vec), with options.
    pub fn new_vec_with(
        context: &Context,
        options: &JitOptions,
        function: impl Fn(Vec<Tensor>) -> Result<Vec<Tensor>> + Send + Sync + 'static,
    ) -> Result<Jit> {
        let options = options.0.to_c_text()?;
        let Kept { user, release } = Kept::new::<ByPosition>(Box::new(function));
        let context = context.as_raw();
        // SAFETY: the callback fits what is kept, which is libtg's from here on, on failure too.
        unsafe {
            checked(sys::tg_jit_new(context, Some(by_position), user, release, options.as_ptr()))
        }
    }

    /// The same from named tensors to named tensors, for [`call_dict`](Self::call_dict).
    pub fn new_dict(
        context: &Context,
        function: impl Fn(&Dict) -> Result<Dict> + Send + Sync + 'static,
    ) -> Result<Jit> {
        Self::new_dict_with(context, &JitOptions::new(), function)
    }

    /// As [`new_dict`](Self::new_dict), with options.
    pub fn new_dict_with(
        context: &Context,
        options: &JitOptions,
        function: impl Fn(&Dict) -> Result<Dict> + Send + Sync + 'static,
    ) -> Result<Jit> {
        let options = options.0.to_c_text()?;
        let Kept { user, release } = Kept::new::<ByName>(Box::new(function));
        let context = context.as_raw();
        // SAFETY: the callback fits what is kept, which is libtg's from here on, on failure too.
        unsafe {
            checked(sys::tg_jit_new_dict(context, Some(by_name), user, release, options.as_ptr()))
        }
    }
}

/// # Calling
impl Jit {
    /// Calls the JIT, as in `let [y] = jit.call(&[&x])?`.
    ///
    /// Another count, shape, dtype or device of arguments than at capture is [`ErrorKind::Jit`], as
    /// is a closure that computes nothing, or reads during capture a value that a replay would
    /// change. Variables among the arguments, and in their shapes, may change within their range.
    pub fn call<const M: usize>(&self, inputs: &[&Tensor]) -> Result<[Tensor; M]> {
        self.call_vec(inputs, M, None).map(into_array)
    }

    /// The same, unless another thread cancels the token first.
    pub fn call_cancellable<const M: usize>(
        &self,
        inputs: &[&Tensor],
        token: &Token,
    ) -> Result<[Tensor; M]> {
        self.call_vec(inputs, M, Some(token)).map(into_array)
    }

    /// The same for a number of outputs that is known only at run time, as from
    /// [`outputs`](Self::outputs).
    pub fn call_vec(
        &self,
        inputs: &[impl AsRef<Tensor>],
        outputs: usize,
        token: Option<&Token>,
    ) -> Result<Vec<Tensor>> {
        let inputs = ffi::handles(inputs);
        let mut outputs = ffi::places(outputs)?;
        // SAFETY: the arguments outlive the call, the token may be null, and each output is a new
        // reference.
        unsafe {
            status(sys::tg_jit_call_cancellable(
                self.as_raw(),
                inputs.as_ptr(),
                inputs.len(),
                outputs.as_mut_ptr(),
                outputs.len(),
                ffi::optional(token),
            ))?;
            Ok(ffi::tensors(outputs))
        }
    }

    /// Calls, by name, a JIT from [`new_dict`](Self::new_dict), from a graph or from a file. The
    /// first call's order gives a closure's inputs their positions.
    pub fn call_dict(&self, inputs: &Dict) -> Result<Dict> {
        // SAFETY: the handles are live, the token may be null, and the result is a new reference.
        unsafe { checked(sys::tg_jit_call_dict(self.as_raw(), inputs.as_raw(), ptr::null_mut())) }
    }
}

fn into_array<const M: usize>(outputs: Vec<Tensor>) -> [Tensor; M] {
    outputs.try_into().expect("a call that succeeds fills every output")
}

fn refuse(reason: String) -> Error {
    Error::new(ErrorKind::Jit, format!("jit_call: {reason}"))
}

unsafe extern "C" fn by_position(
    user: *mut c_void,
    inputs: *const *mut sys::tg_tensor,
    n_inputs: usize,
    outputs: *mut *mut sys::tg_tensor,
    n_outputs: usize,
) -> *mut sys::tg_error {
    callback::run(|| {
        // SAFETY: `user` is what `new_vec_with` kept, and is `Sync`.
        let function = unsafe { &*user.cast::<ByPosition>() };
        // SAFETY: libtg lends that many live tensors.
        let input = |i| unsafe { retained(*inputs.add(i)) };
        let results = function((0..n_inputs).map(input).collect())?;
        if results.len() != n_outputs {
            let count = results.len();
            return Err(refuse(format!(
                "the call has room for {n_outputs} outputs, but the function gives {count}"
            )));
        }
        for (i, result) in results.into_iter().enumerate() {
            // SAFETY: there is room for that many, and libtg takes over a reference to each.
            unsafe { outputs.add(i).write(result.into_raw()) };
        }
        Ok(())
    })
}

unsafe extern "C" fn by_name(
    user: *mut c_void,
    inputs: *mut sys::tg_dict,
    outputs: *mut sys::tg_dict,
) -> *mut sys::tg_error {
    callback::run(|| {
        // SAFETY: `user` is what `new_dict_with` kept, and is `Sync`. libtg lends two live dictionaries.
        let (function, inputs, outputs) =
            unsafe { (&*user.cast::<ByName>(), retained(inputs), retained::<Dict>(outputs)) };
        outputs.extend(&function(&inputs)?)
    })
}
