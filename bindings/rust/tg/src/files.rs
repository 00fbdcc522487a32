//! Loading from paths and lent memory, and files as `std::io` streams.

use std::ffi::c_void;
use std::io::{self, Read, Write};
use std::path::Path;
use std::{fs, ptr, slice};

use crate::callback::{self, Kept};
use crate::error::status;
use crate::object::checked_as;
use crate::options::{InspectOptions, LoadOptions, SaveOptions};
use crate::{ffi, sys, Device, Error, ErrorKind, Object, Result};

/// The most that a writer is given at once: small enough to stay in the processor's cache.
const PIECE_BYTES: usize = 256 << 10;

/// Loads a libtg file, a safetensors file as a [`Dict`](crate::Dict), or an ONNX model as a
/// [`Graph`](crate::Graph), whatever its name. Refuses one that holds no `T`;
/// [`AnyObject`](crate::AnyObject) fits all.
///
/// What was saved on one device lands on `device`; several devices keep their names, in its context.
/// Nothing from the file is run, and it is read into memory, unless the unsafe options
/// [`trust`](LoadOptions::trust) and [`map`](LoadOptions::map) say otherwise.
pub fn load<T: Object>(device: &Device, path: impl AsRef<Path>) -> Result<T> {
    load_with(device, path, &LoadOptions::new())
}

/// As [`load`], with options.
pub fn load_with<T: Object>(
    device: &Device,
    path: impl AsRef<Path>,
    options: &LoadOptions,
) -> Result<T> {
    let path = path.as_ref();
    if !options.0.is_on("map") {
        match with_bytes_of(path, |bytes| load_shared_with(device, bytes, options)) {
            // Only libtg can find the external data of an ONNX model, and it needs the path.
            Err(error) if error.kind() == ErrorKind::Unsupported => {}
            loaded => return loaded,
        }
    }
    let (path, options) = (ffi::c_path(path)?, options.0.off_unless_set("map").to_c_text()?);
    // SAFETY: the arguments outlive the call, and the result is a new reference. Whoever set `map`
    // vouched for the file.
    unsafe { checked_as(sys::tg_load(device.as_raw(), path.as_ptr(), options.as_ptr())) }
}

/// JSON text about a file: its format, its version and the objects in it. Runs nothing.
pub fn inspect(path: impl AsRef<Path>) -> Result<String> {
    inspect_with(path, &InspectOptions::new())
}

/// As [`inspect`], with options.
pub fn inspect_with(path: impl AsRef<Path>, options: &InspectOptions) -> Result<String> {
    with_bytes_of(path.as_ref(), |bytes| crate::inspect_bytes_with(&bytes, options))
}

/// Given a path, libtg would map the file even to copy it, and another program could change it
/// meanwhile.
fn with_bytes_of<T>(path: &Path, work: impl FnOnce(Vec<u8>) -> Result<T>) -> Result<T> {
    let bytes = read_regular_file(path)
        .map_err(|error| io::Error::new(error.kind(), format!("{path:?}: {error}")))?;
    work(bytes).map_err(|error| Error::new(error.kind(), format!("{path:?}: {error}")))
}

/// A device may have no end, and a pipe no writer.
fn read_regular_file(path: &Path) -> io::Result<Vec<u8>> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
    }
    fs::read(path)
}

/// As [`load_bytes`](crate::load_bytes), but with no copy if the bytes are aligned to 8.
///
/// They are never written. `bytes` is dropped, perhaps on another thread, when nothing needs it.
pub fn load_shared<T: Object>(
    device: &Device,
    bytes: impl AsRef<[u8]> + Send + 'static,
) -> Result<T> {
    load_shared_with(device, bytes, &LoadOptions::new())
}

/// As [`load_shared`], with options.
pub fn load_shared_with<T: Object>(
    device: &Device,
    bytes: impl AsRef<[u8]> + Send + 'static,
    options: &LoadOptions,
) -> Result<T> {
    let options = options.0.to_c_text()?;
    let (owner, bytes) = Kept::lending(bytes, |bytes| ptr::from_ref(bytes.as_ref()));
    // SAFETY: `owner` keeps the bytes unchanged, and is libtg's from here on, on failure too.
    unsafe {
        checked_as(sys::tg_load_borrowed(
            device.as_raw(),
            bytes.cast(),
            bytes.len(),
            owner.release,
            owner.user,
            options.as_ptr(),
        ))
    }
}

/// Writes an object in libtg's format. The writer's error, or its panic, comes back as itself. It
/// is not flushed.
pub fn save_to(object: &impl Object, writer: impl Write) -> Result<()> {
    save_to_with(object, writer, &SaveOptions::new())
}

/// As [`save_to`], with options.
pub fn save_to_with(
    object: &impl Object,
    mut writer: impl Write,
    options: &SaveOptions,
) -> Result<()> {
    unsafe extern "C" fn write(
        user: *mut c_void,
        data: *const c_void,
        size: usize,
    ) -> *mut sys::tg_error {
        callback::run(|| {
            // SAFETY: `user` is the writer below, which only this call uses.
            let writer = unsafe { &mut *user.cast::<&mut dyn Write>() };
            for start in (0..size).step_by(PIECE_BYTES) {
                let count = PIECE_BYTES.min(size - start);
                // SAFETY: libtg lends `size` bytes.
                let lent = unsafe { slice::from_raw_parts(data.cast::<u8>().add(start), count) };
                // The writer gets a copy, since it could assign to the tensor that it is looking at.
                let piece = lent.to_vec();
                writer.write_all(&piece)?;
            }
            Ok(())
        })
    }
    let options = options.0.to_c_text()?;
    let mut writer: &mut dyn Write = &mut writer;
    let (object, user) = (object.as_raw().cast(), ptr::from_mut(&mut writer).cast());
    // SAFETY: the arguments outlive the call, and libtg calls `write` only during it, on this thread.
    unsafe { status(sys::tg_save_stream(object, Some(write), None, user, options.as_ptr())) }
}

/// Reads one object in libtg's format, and not a byte past it. The reader's error, or its panic,
/// comes back as itself.
pub fn load_from<T: Object>(device: &Device, reader: impl Read) -> Result<T> {
    load_from_with(device, reader, &LoadOptions::new())
}

/// As [`load_from`], with options.
pub fn load_from_with<T: Object>(
    device: &Device,
    mut reader: impl Read,
    options: &LoadOptions,
) -> Result<T> {
    unsafe extern "C" fn read(
        user: *mut c_void,
        out: *mut c_void,
        size: usize,
    ) -> *mut sys::tg_error {
        callback::run(|| {
            if size == 0 {
                return Ok(());
            }
            // SAFETY: `user` is the reader below, which only this call uses. libtg lends `size`
            // bytes, which are zeroed first because a reader may look at them.
            let (reader, out) = unsafe {
                out.cast::<u8>().write_bytes(0, size);
                (&mut *user.cast::<&mut dyn Read>(), slice::from_raw_parts_mut(out.cast(), size))
            };
            Ok(reader.read_exact(out)?)
        })
    }
    let options = options.0.to_c_text()?;
    let mut reader: &mut dyn Read = &mut reader;
    let (device, user) = (device.as_raw(), ptr::from_mut(&mut reader).cast());
    // SAFETY: the arguments outlive the call, and libtg calls `read` only during it, on this thread.
    unsafe { checked_as(sys::tg_load_stream(device, Some(read), None, user, options.as_ptr())) }
}
