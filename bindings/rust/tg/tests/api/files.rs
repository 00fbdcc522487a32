use std::io::{self, Cursor, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use tg::options::{JitOptions, LoadOptions, SaveOptions};
use tg::{AnyObject, Dict, Jit};

use super::*;

#[test]
fn a_dict_comes_back_from_either_format_mapped_or_not() -> Result<()> {
    let (_, device) = interpreting();
    let saved = Dict::from_entries([("w", &vector(&device, &[1.5, -2.0]))])?;
    // SAFETY: nothing rewrites the files while their tensors live.
    let mapping = unsafe { LoadOptions::new().map(true) };
    for (name, format) in [("a dict.tg", "libtg"), ("dict.safetensors", "safetensors")] {
        let file = Scratch::new(name);
        tg::save(&saved, &file.0)?;
        assert!(tg::inspect(&file.0)?.contains(format));
        assert_eq!(tg::load::<AnyObject>(&device, &file.0)?.kind(), "dict");
        let mapped: Dict = tg::load_with(&device, &file.0, &mapping)?;
        assert_eq!(floats(mapped.get::<Tensor>("w")?), [1.5, -2.0]);
        drop(mapped);

        // What the safe function loaded does not depend on the file any more.
        let loaded: Dict = tg::load(&device, &file.0)?;
        fs::write(&file.0, "")?;
        let w: Tensor = loaded.get("w")?;
        w.assign(&w * 2)?;
        assert_eq!(floats(w), [3.0, -4.0]);
    }
    Ok(())
}

#[test]
fn a_missing_damaged_or_different_file_is_refused_by_name() -> Result<()> {
    let (context, device) = interpreting();
    let file = Scratch::new("bad.tg");
    let load = || tg::load::<Tensor>(&device, &file.0);
    assert_refused(load(), ErrorKind::Io, "bad.tg");
    assert_eq!(load().unwrap_err().downcast::<io::Error>()?.kind(), io::ErrorKind::NotFound);
    for damaged in ["", "not a model at all"] {
        fs::write(&file.0, damaged)?;
        assert_refused(load(), ErrorKind::Format, "bad.tg");
    }
    tg::save(&context, &file.0)?;
    assert_refused(load(), ErrorKind::Argument, "kind tensor, not context");
    assert_refused(tg::load::<Tensor>(&device, "/dev/null"), ErrorKind::Io, "not a regular file");
    assert_refused(tg::save(&context, "a\0b"), ErrorKind::Argument, "zero byte");
    Ok(())
}

#[test]
fn errors_pass_to_and_from_those_of_std_io() {
    let (context, _) = interpreting();
    let absent = Scratch::new("absent");
    let error = io::Error::from(tg::save(&context, absent.0.join("x.tg")).unwrap_err());
    assert_eq!(error.kind(), io::ErrorKind::NotFound);
    assert!(error.to_string().contains("x.tg"));
    let other = io::Error::from(context.device("abacus").unwrap_err());
    assert_eq!(other.downcast::<tg::Error>().unwrap().kind(), ErrorKind::Device);
}

#[test]
fn only_a_trusted_jit_runs_without_the_compiler() -> Result<()> {
    let (context, device) = compiling();
    let jit = Jit::new_with(&context, &JitOptions::new().warmup(0), |[x]| Ok([-x]))?;
    let [_] = jit.call(&[&vector(&device, &[1.0])])?;
    let bytes = tg::save_bytes_with(&jit, &SaveOptions::new().native(true))?;

    let (_, bare) = context_with(ContextOptions::new().compiler(false).cache("off"));
    assert_refused(tg::load_bytes::<Jit>(&bare, &bytes), ErrorKind::Unsupported, "compiler");
    // SAFETY: the code was compiled just above.
    let trusting = unsafe { LoadOptions::new().trust(true) };
    let loaded: Jit = tg::load_shared_with(&bare, bytes, &trusting)?;
    assert_eq!(loaded.call(&[&vector(&bare, &[4.0])])?.map(floats), [[-4.0]]);
    Ok(())
}

#[test]
fn shared_bytes_are_used_in_place_until_the_tensor_goes() -> Result<()> {
    let (_, device) = interpreting();
    let bytes: Arc<[u8]> = Arc::from(&*tg::save_bytes(&vector(&device, &[3.0; 99]))?);
    let x: Tensor = tg::load_shared(&device, bytes.clone())?;
    assert!(bytes.as_ptr_range().contains(&x.data_pointer()?));
    assert_eq!(floats(x), [3.0; 99]);
    assert_eq!(Arc::strong_count(&bytes), 1);
    Ok(())
}

#[test]
fn a_stream_holds_several_objects_with_the_bytes_of_their_files() -> Result<()> {
    let (_, device) = interpreting();
    let long: Vec<f32> = (0..100_001).map(|n| n as f32).collect();
    let mut stream = Vec::new();
    tg::save_to(&vector(&device, &long), &mut stream)?;
    assert!(stream == *tg::save_bytes(&vector(&device, &long))?);
    tg::save_to(&vector(&device, &[]), &mut stream)?;

    let mut reader = Cursor::new(stream);
    assert!(floats(tg::load_from::<Tensor>(&device, &mut reader)?) == long);
    assert_eq!(floats(tg::load_from::<Tensor>(&device, &mut reader)?), []);
    let past_the_end = tg::load_from::<Tensor>(&device, reader).unwrap_err();
    assert_eq!(past_the_end.downcast::<io::Error>()?.kind(), io::ErrorKind::UnexpectedEof);
    Ok(())
}

struct Broken(fn() -> io::Result<usize>);

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0()
    }
}

impl Write for Broken {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        self.0()
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_streams_error_and_its_panic_come_back_as_themselves() -> Result<()> {
    let (context, device) = interpreting();
    let save = |stream| tg::save_to(&context, stream);
    let load = |stream| tg::load_from::<Context>(&device, stream).map(drop);
    for transfer in [&save as &dyn Fn(Broken) -> Result<()>, &load] {
        let error = transfer(Broken(|| Err(io::ErrorKind::TimedOut.into()))).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Io);
        assert_eq!(error.downcast_ref().map(io::Error::kind), Some(io::ErrorKind::TimedOut));
        let panicking = Broken(|| panic::resume_unwind(Box::new(7i16)));
        let payload = panic::catch_unwind(AssertUnwindSafe(|| transfer(panicking))).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&7i16));
    }
    Ok(())
}
