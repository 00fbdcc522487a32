package tg_test

import (
	"encoding/json"
	"strings"
	"testing"

	"libtg.example/libtg.git/bindings/go/tg"
)

func TestAGraphIsExportedAsJSONAndDOT(t *testing.T) {
	library, device := open(t)
	var exported struct {
		Nodes   []struct{ Op string }
		Outputs []struct{ Node int }
		Kernels []struct{ Name string }
	}
	x := floats(device, 1, 2)
	sum := x.Add(floats(device, 3, 4))
	succeed(t, json.Unmarshal(must(tg.ExportGraph(sum)), &exported))
	equal(t, exported.Nodes[exported.Outputs[0].Node].Op, "add")
	equal(t, len(exported.Kernels), 0)
	equal(t, sum.IsRealized(), false)

	jit := jitOf(library, double, tg.WithWarmup(0))
	fails(t, errorOf(tg.ExportGraph(jit)), tg.ErrJIT, "captured nothing")
	must(jit.Call(x))
	succeed(t, json.Unmarshal(must(tg.ExportGraph(jit, tg.WithFormat(tg.FormatJSON))), &exported))
	equal(t, len(exported.Kernels), 1)
	dot := string(must(tg.ExportGraph(jit, tg.WithFormat(tg.FormatDot))))
	equal(t, strings.HasPrefix(dot, "digraph"), true)
	fails(t, errorOf(tg.ExportGraph(device)), tg.ErrArgument, "device")
}
