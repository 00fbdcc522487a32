// Train teaches a small network to tell three spirals apart, under the JIT.
//
//	go run ./examples/train [-steps N] [-save FILE]
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"

	"libtg.example/libtg.git/bindings/go/tg"
)

const (
	classes      = 3
	batchSize    = 128
	hiddenSize   = 64
	learningRate = 0.02
	reportEvery  = 100
)

type network struct{ hidden, output *tg.Layer }

func newNetwork(device *tg.Device) (n network, err error) {
	if n.hidden, err = device.LinearLayer(2, hiddenSize); err != nil {
		return n, err
	}
	n.output, err = device.LinearLayer(hiddenSize, classes)
	return n, err
}

func (n network) forward(points *tg.Tensor) *tg.Tensor {
	return n.output.Call(n.hidden.Call(points).Relu())
}

// spirals draws points along the arms, and the arm of each.
func spirals(device *tg.Device, random *rand.Rand) (points, labels *tg.Tensor) {
	var places []float32
	arms := make([]int32, batchSize)
	for i := range arms {
		arms[i] = random.Int32N(classes)
		radius := 0.1 + random.Float64()
		angle := 2*math.Pi*float64(arms[i])/classes + 4*radius + 0.1*random.NormFloat64()
		places = append(places, float32(radius*math.Cos(angle)), float32(radius*math.Sin(angle)))
	}
	return tg.FromSlice(device, places, batchSize, 2), tg.FromSlice(device, arms)
}

// newStep makes the JIT that trains the model on one batch, and gives its loss and accuracy.
func newStep(context *tg.Context, n network, model *tg.Dict) (*tg.JIT, error) {
	named, err := tg.Parameters(model)
	if err != nil {
		return nil, err
	}
	parameters, err := named.Tensors()
	if err != nil {
		return nil, err
	}
	optimizer, err := tg.AdamW(parameters, learningRate, tg.WithWeightDecay(1e-4))
	if err != nil {
		return nil, err
	}
	// This runs twice. From then on the JIT replays the kernels that it recorded.
	return context.NewJIT(func(batch ...*tg.Tensor) ([]*tg.Tensor, error) {
		logits := n.forward(batch[0])
		loss := logits.CrossEntropy(batch[1])
		accuracy := logits.Argmax(1, false).Eq(batch[1]).Mean(nil, false)
		if err := loss.Backward(); err != nil {
			return nil, err
		}
		if err := optimizer.Step(); err != nil {
			return nil, err
		}
		return []*tg.Tensor{loss, accuracy}, optimizer.ZeroGrad()
	})
}

func trainBatch(device *tg.Device, step *tg.JIT, random *rand.Rand) ([]float32, error) {
	scope := device.Scope()
	defer scope.Close()
	results, err := step.Call(spirals(scope.Device, random))
	if err != nil {
		return nil, err
	}
	return tg.ToSlice[float32](tg.Stack(results, 0))
}

func train(out io.Writer, steps int, path string) error {
	context, err := tg.NewContext()
	if err != nil {
		return err
	}
	defer context.Close()
	device, err := context.Device("")
	if err != nil {
		return err
	}
	defer device.Close()
	scope := device.Scope() // of the model, and all that is made from it
	defer scope.Close()

	n, err := newNetwork(scope.Device)
	if err != nil {
		return err
	}
	model, err := tg.DictOf(map[string]*tg.Layer{"hidden": n.hidden, "output": n.output})
	if err != nil {
		return err
	}
	step, err := newStep(context, n, model)
	if err != nil {
		return err
	}
	defer step.Close()

	random := rand.New(rand.NewPCG(1, 2))
	for i := 1; i <= steps; i++ {
		scores, err := trainBatch(device, step, random)
		if err != nil {
			return err
		}
		if i%reportEvery == 0 || i == steps {
			fmt.Fprintf(out, "step %d: loss %.4f, accuracy %.2f, %d live bytes\n",
				i, scores[0], scores[1], context.Counter("live_bytes"))
		}
	}
	if path == "" {
		return nil
	}
	weights, err := tg.StateDict(model)
	if err != nil {
		return err
	}
	return tg.Save(weights, path)
}

func main() {
	steps := flag.Int("steps", 400, "the number of batches")
	path := flag.String("save", "", "a `file` for the weights, such as spirals.safetensors")
	flag.Parse()
	log.SetFlags(0)
	if err := train(os.Stdout, *steps, *path); err != nil {
		log.Fatal("error: ", err)
	}
}
