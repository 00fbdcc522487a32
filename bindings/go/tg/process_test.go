package tg_test

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"libtg.example/libtg.git/bindings/go/tg"
)

// With this in its environment, a test is the process of its own that it asked for.
const asChild = "TG_TEST_AS_CHILD"

// inChild runs the body in a new process, and gives all that it printed and its exit status.
func inChild(t *testing.T, body func()) (string, int) {
	if os.Getenv(asChild) != "" {
		body()
		t.Fatal("the process went on")
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), asChild+"=1")
	output, _ := child.CombinedOutput()
	return string(output), child.ProcessState.ExitCode()
}

func TestTheProgramExitsWhileGoroutinesCompileAndReplay(t *testing.T) {
	const status = 42
	output, got := inChild(t, func() {
		context, device := open(t, tg.WithThreads(2))
		jit, x := jitOf(context, func(x *tg.Tensor) *tg.Tensor { return x.Matmul(x) }),
			device.Rand(tg.Float32, 128, 128)
		var busy sync.WaitGroup
		for _, work := range []func(round int){
			func(int) { must(jit.Call(x)) },
			func(round int) { must(device.Rand(tg.Float32, round+1).Max(nil, false).Item()) },
		} {
			busy.Add(1)
			go func() {
				for round := 0; ; round++ {
					if work(round); round == 3 {
						busy.Done()
					}
				}
			}()
		}
		busy.Wait()
		os.Exit(status)
	})
	equal(t, output, "")
	equal(t, got, status)
}

func readsThroughNil(*tg.Tensor) *tg.Tensor {
	var nowhere **tg.Tensor
	return *nowhere
}

// The fault is a SIGSEGV, so this also needs Go's handler to outlast the compiler and the drivers.
func TestACrashShowsWhereAFunctionPanicked(t *testing.T) {
	output, status := inChild(t, func() {
		context, device := open(t)
		// scripts/test installs PoCL, whose own LLVM would set handlers, and says so.
		driver := must(context.Device(os.Getenv("TG_TEST_DRIVER")))
		holds[float32](t, floats(driver, 1).Neg(), -1)
		holds[float32](t, floats(device, 1).Neg(), -1)
		must(jitOf(context, readsThroughNil).Call(floats(device, 1)))
	})
	for _, words := range []string{"nil pointer dereference", "tg_test.readsThroughNil("} {
		if status != 2 || !strings.Contains(output, words) {
			t.Errorf("got the status %d, and want %q in:\n%s", status, words, output)
		}
	}
}
