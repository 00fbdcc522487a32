// Serve classifies Fashion-MNIST images over HTTP, on loopback, with the file that scripts/demo
// saves. It knows nothing of the network, and with -trust it needs no compiler.
//
//	go run ./examples/serve [-port N] [-trust] FILE
//	head -c 784 /dev/zero | curl --data-binary @- http://127.0.0.1:8080/classify
//
// A request's body is 1 to 1024 images of 28 by 28 bytes. The answer is {"classes": [...]}.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"libtg.example/libtg.git/bindings/go/tg"
)

const (
	side       = 28
	imageBytes = side * side
	mostImages = 1024             // the largest batch that the file's JIT takes
	patience   = 30 * time.Second // with a slow client, and with requests at shutdown
)

// A classifier serves any number of requests at once from one JIT.
type classifier struct {
	device *tg.Device
	model  *tg.JIT
}

func (c classifier) classify(ctx context.Context, pixels []byte) ([]int32, error) {
	scope := c.device.Scope()
	defer scope.Close()
	images := tg.FromSlice(scope.Device, pixels, len(pixels)/imageBytes, 1, side, side)
	outputs, err := c.model.CallContext(ctx, images) // which stops if the client goes away
	if err != nil {
		return nil, err
	}
	if len(outputs) != 1 {
		return nil, fmt.Errorf("the model has %d outputs, not 1", len(outputs))
	}
	return tg.ToSlice[int32](outputs[0])
}

func (c classifier) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	pixels, err := io.ReadAll(http.MaxBytesReader(w, r.Body, mostImages*imageBytes))
	if errors.As(err, new(*http.MaxBytesError)) {
		advice := fmt.Sprintf("send at most %d images", mostImages)
		http.Error(w, advice, http.StatusRequestEntityTooLarge)
		return
	}
	if err != nil || len(pixels) == 0 || len(pixels)%imageBytes != 0 {
		http.Error(w, fmt.Sprintf("send images of %d bytes", imageBytes), http.StatusBadRequest)
		return
	}
	classes, err := c.classify(r.Context(), pixels)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(map[string][]int32{"classes": classes}); err != nil {
		log.Print(err)
	}
}

// serve answers until ctx is cancelled, and then finishes the requests that it has begun.
func serve(ctx context.Context, port int, c classifier) error {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle("POST /classify", c)
	server := &http.Server{Handler: routes, ReadTimeout: patience, WriteTimeout: 2 * patience}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	fmt.Printf("listening on http://%s\n", listener.Addr())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	fmt.Println("shutting down")
	deadline, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return server.Shutdown(deadline)
}

func run(ctx context.Context, path string, port int, trust bool) error {
	library, err := tg.NewContext()
	if err != nil {
		return err
	}
	defer library.Close()
	device, err := library.Device("")
	if err != nil {
		return err
	}
	defer device.Close()
	model, err := tg.Load[*tg.JIT](device, path, tg.WithTrust(trust))
	if err != nil {
		return err
	}
	defer model.Close()
	c := classifier{device, model}
	if _, err := c.classify(ctx, make([]byte, imageBytes)); err != nil {
		return fmt.Errorf("%s does not classify images: %w", path, err)
	}
	return serve(ctx, port, c)
}

func main() {
	port := flag.Int("port", 8080, "the port on 127.0.0.1; 0 for any free one")
	trust := flag.Bool("trust", false, "run the file's machine code, which can do anything")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() != 1 {
		log.Fatal("Usage: serve [-port N] [-trust] FILE")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, flag.Arg(0), *port, *trust); err != nil {
		log.Fatal("error: ", err)
	}
}
