package tg_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"syscall"
	"testing"
	"testing/iotest"

	"libtg.example/libtg.git/bindings/go/tg"
)

func TestASavedJITRunsWithoutTheCompiler(t *testing.T) {
	context, device := open(t)
	jit := jitOf(context, double, tg.WithWarmup(0))
	must(jit.Call(floats(device, 1, 2)))
	path := filepath.Join(t.TempDir(), "a model.tg")
	succeed(t, tg.Save(jit, path, tg.WithNative(true)))

	_, bare := open(t, tg.WithCompiler(false), tg.WithCache("off"))
	loaded := must(tg.Load[*tg.JIT](bare, path, tg.WithTrust(true)))
	holds[float32](t, must(loaded.Call(floats(bare, 3, 4)))[0], 6, 8)
	_, isJIT := must(tg.Load[tg.Object](device, path)).(*tg.JIT)
	equal(t, isJIT, true)
	fails(t, errorOf(tg.Load[*tg.Dict](device, path)), tg.ErrArgument, "not a *tg.Dict")
	missing, err := tg.Load[tg.Object](device, path+"x")
	fails(t, err, tg.ErrIO, "a model.tgx")
	equal(t, missing, nil)
}

func TestErrorsMatchThoseOfGosLibrary(t *testing.T) {
	_, device := open(t, tg.WithCompiler(false), tg.WithCache("off"))
	x, path := floats(device, 1), filepath.Join(t.TempDir(), "x: Permission denied")
	missing := errorOf(tg.Load[tg.Object](device, path))
	fails(t, missing, fs.ErrNotExist, "")
	equal(t, errors.Is(missing, fs.ErrPermission), false)
	succeed(t, tg.Save(x, path))
	fails(t, tg.Save(x, filepath.Join(path, "below")), syscall.ENOTDIR, "")
	fails(t, tg.Realize(x.Neg()), errors.ErrUnsupported, "compiler")
}

func TestSafetensorsAndBlobs(t *testing.T) {
	_, device := open(t)
	path := filepath.Join(t.TempDir(), "w.safetensors")
	note := must(tg.NewBlob([]byte("größe")))
	equal(t, string(must(note.Bytes())), "größe")
	tensors := must(tg.DictOf(map[string]*tg.Tensor{"w": floats(device, 1, 2)}))
	succeed(t, tensors.SaveSafetensors(must(tg.DictOf(map[string]*tg.Blob{"note": note})), path))
	holds[float32](t, must(tg.Load[*tg.Dict](device, path)).Tensor("w"), 1, 2)
}

func TestStreams(t *testing.T) {
	_, device := open(t)
	x := floats(device, 1, 2)
	var stream bytes.Buffer
	succeed(t, tg.SaveTo(&stream, x))
	saved := must(tg.SaveBytes(x))
	equal(t, stream.Bytes(), saved)
	succeed(t, tg.SaveTo(&stream, double(x)))

	load := func(r io.Reader) (*tg.Tensor, error) { return tg.LoadFrom[*tg.Tensor](device, r) }
	holds[float32](t, must(load(iotest.OneByteReader(&stream))), 1, 2)
	holds[float32](t, must(load(&stream)), 2, 4)
	equal(t, errorOf(load(&stream)), io.EOF)
	for size := 1; size < len(saved); size++ {
		err := errorOf(load(bytes.NewReader(saved[:size])))
		fails(t, err, tg.ErrFormat, "")
		fails(t, err, io.ErrUnexpectedEOF, "")
	}
	holds[float32](t, must(tg.LoadBytes[*tg.Tensor](device, saved)), 1, 2)
	fails(t, errorOf(tg.LoadBytes[tg.Object](device, nil)), tg.ErrFormat, "")
}

type writerFunc func(data []byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func TestAStreamsFailureComesBackAsItself(t *testing.T) {
	_, device := open(t)
	mine := errors.New("mine")
	save := func(f writerFunc) error { return tg.SaveTo(f, floats(device, 1)) }
	equal(t, save(func([]byte) (int, error) { return 0, mine }) == mine, true)
	equal(t, save(func([]byte) (int, error) { return 0, nil }), io.ErrShortWrite)
	equal(t, recovered(func() { save(func([]byte) (int, error) { panic(mine) }) }) == mine, true)
	equal(t, errorOf(tg.LoadFrom[tg.Object](device, iotest.ErrReader(mine))) == mine, true)
}
