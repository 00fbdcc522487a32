package tg

import (
	"maps"
	"slices"

	"libtg.example/libtg.git/bindings/go/internal/native"
)

// DictOf makes a dictionary of the entries, in the order of their names. It belongs to the scope
// that anything made from them would.
func DictOf[T Object](entries map[string]T) (*Dict, error) {
	call := begin("dict_set")
	defer call.end()
	dict := native.Tg_dict_new()
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		call.setEntry(dict, name, entries[name])
	}
	return (*Dict)(call.adopt(dict)), call.failure()
}

func (c *invocation) setEntry(dict uintptr, name string, object Object) {
	if name, object := c.text("a name", name), c.use(name, object); c.err == nil {
		c.check(native.Tg_dict_set(dict, name, object))
	}
}

// Names gives the entries' names, in order.
func (dict *Dict) Names() ([]string, error) {
	call := begin("dict_name")
	defer call.end()
	pointer := call.use("dict", dict)
	var names []string
	for i := range native.Tg_dict_size(pointer) {
		names = append(names, native.String(native.Tg_dict_name(pointer, i)))
	}
	return names, call.err
}

// Tensor gives the entry of that name, or a tensor that holds the reason why not.
func (dict *Dict) Tensor(name string) *Tensor {
	x, err := DictGet[*Tensor](dict, name)
	if err != nil {
		return &Tensor{err: err}
	}
	return x
}

// Tensors gives the entries, in order. Refuses any other kind.
func (dict *Dict) Tensors() ([]*Tensor, error) {
	call := begin("dict_tensors")
	defer call.end()
	return call.entries(call.use("dict", dict)), call.failure()
}

func (c *invocation) entries(dict uintptr) []*Tensor {
	if c.err != nil {
		return nil
	}
	// A dict that holds an error has the size -1, and passes its error on.
	tensors := c.room(max(native.Tg_dict_size(dict), 0))
	c.check(native.Tg_dict_tensors(dict, len(tensors), address(tensors)))
	return adoptAll[*Tensor](c, tensors)
}
