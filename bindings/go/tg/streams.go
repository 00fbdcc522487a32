package tg

import (
	"bytes"
	"errors"
	"io"
	"unsafe"

	"libtg.example/libtg.git/bindings/go/internal/native"
)

// SaveTo writes an object in libtg's format, with tensors' data straight from their own memory. An
// error of w is returned as itself.
func SaveTo(w io.Writer, object Object, options ...SaveOption) error {
	call := begin("save_stream")
	defer call.end()
	if w == nil {
		call.refuse("w is nil")
	}
	user := transfer(func(data []byte) error {
		_, err := bytes.NewReader(data).WriteTo(w) // which reports a short write
		return err
	})
	defer native.Unregister(user)
	if object, options := call.use("object", object), encode(call, options); call.err == nil {
		call.check(native.Tg_save_stream(object, native.Transfer, 0, user, options))
	}
	return call.err
}

// LoadFrom reads what [SaveTo] wrote, and nothing past its end, so more may follow. It returns
// [io.EOF] if r has nothing left, and any other error of r as itself.
func LoadFrom[T Object](device *Device, r io.Reader, options ...LoadOption) (T, error) {
	call := begin("load_stream")
	defer call.end()
	if r == nil {
		call.refuse("r is nil")
	}
	total := 0
	user := transfer(func(out []byte) error {
		count, err := io.ReadFull(r, out)
		total += count
		if total > 0 && (err == io.EOF || errors.Is(err, io.ErrUnexpectedEOF)) {
			return call.newError(ErrFormat, "the stream ends within an object", io.ErrUnexpectedEOF)
		}
		return err
	})
	defer native.Unregister(user)
	var result uintptr
	if device, options := call.use("device", device), encode(call, options); call.err == nil {
		result = native.Tg_load_stream(device, native.Transfer, 0, user, options)
	}
	return objectAs[T](call, result), call.failure()
}

func transfer(move func(data []byte) error) uintptr {
	callbacks := &native.Callbacks{Transfer: func(data []byte) uintptr {
		return guard(func() error { return move(data) })
	}}
	return callbacks.Register()
}

// SetLog sends the context's debug text to w; nil restores standard error. w is written to in the
// midst of the work, so it must not use the context's tensors, and its failures are ignored.
func (c *Context) SetLog(w io.Writer) error {
	call := begin("context_set_log")
	defer call.end()
	if c := call.use("context", c); call.err == nil && w == nil {
		call.check(native.Tg_context_set_log(c, 0, 0, 0))
	} else if call.err == nil {
		callbacks := &native.Callbacks{Log: func(text string) {
			contain(func() error { _, err := io.WriteString(w, text); return err })
		}}
		call.check(native.Tg_context_set_log(c, native.Log, callbacks.Register(), native.Release))
	}
	return call.err
}

// Bytes gives a copy of the blob's bytes.
func (blob *Blob) Bytes() ([]byte, error) {
	call := begin("blob_data")
	defer call.end()
	pointer := call.use("blob", blob)
	data := unsafe.Slice(native.Tg_blob_data(pointer), native.Tg_blob_size(pointer))
	return bytes.Clone(data), call.err
}
