package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// With this in its environment, the test program is the service.
const asService = "TG_TEST_AS_SERVICE"

func TestMain(m *testing.M) {
	if os.Getenv(asService) != "" {
		main()
		return
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// pictures gives images with a bright band at a height that tells the class.
func pictures(first, count int) (pixels, labels []byte) {
	for i := first; i < first+count; i++ {
		image := make([]byte, imageBytes)
		copy(image[(3+2*(i%10))*side:], bytes.Repeat([]byte{255}, 2*side))
		pixels, labels = append(pixels, image...), append(labels, byte(i%10))
	}
	return pixels, labels
}

// shippedFile has the C example train on such images, and save its classifier.
func shippedFile(t *testing.T) string {
	trainer := os.Getenv("TG_TEST_TRAINER")
	if trainer == "" {
		t.Fatal("set TG_TEST_TRAINER to the built examples/fashion_mnist.c, or run scripts/test go")
	}
	folder := t.TempDir()
	write := func(name string, body []byte, sizes ...uint32) {
		words := append([]uint32{0x800 + uint32(len(sizes))}, sizes...)
		data := append(must(binary.Append(nil, binary.BigEndian, words)), body...)
		if err := os.WriteFile(filepath.Join(folder, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for part, count := range map[string]uint32{"train": 640, "t10k": 10} {
		pixels, labels := pictures(0, int(count))
		write(part+"-images-idx3-ubyte", pixels, count, side, side)
		write(part+"-labels-idx1-ubyte", labels, count)
	}
	path := filepath.Join(folder, "model.tg")
	command := exec.Command(trainer, "--data", folder, "--epochs", "6", "--save", path)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return path
}

func service(t *testing.T, path string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), os.Args[0], "-port", "0", "-trust", path)
	command.Env = append(os.Environ(), asService+"=1")
	return command
}

func checkAnswer(t *testing.T, response *http.Response, labels []byte) {
	defer response.Body.Close()
	var answer struct{ Classes []int }
	err := json.NewDecoder(response.Body).Decode(&answer)
	if !slices.EqualFunc(answer.Classes, labels, func(a int, b byte) bool { return a == int(b) }) {
		t.Errorf("%s: got %v (%v), want %v", response.Status, answer.Classes, err, labels)
	}
}

func TestService(t *testing.T) {
	command := service(t, shippedFile(t))
	command.Stderr = os.Stderr
	said := bufio.NewReader(must(command.StdoutPipe()))
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	line := strings.TrimSpace(must(said.ReadString('\n')))
	port, onLoopback := strings.CutPrefix(line, "listening on http://127.0.0.1:")
	if !onLoopback {
		t.Fatalf("the service said %q", line)
	}
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	post := func(body []byte) *http.Response {
		return must(client.Post("http://127.0.0.1:"+port+"/classify", "", bytes.NewReader(body)))
	}

	t.Run("many clients at once", func(t *testing.T) {
		var clients sync.WaitGroup
		for i := range 8 {
			clients.Add(1)
			go func() {
				defer clients.Done()
				for _, count := range []int{1, 7, 30} {
					pixels, labels := pictures(i, count)
					checkAnswer(t, post(pixels), labels)
				}
			}()
		}
		clients.Wait()
	})

	t.Run("bodies of the wrong size", func(t *testing.T) {
		for size, want := range map[int]int{
			0:                         http.StatusBadRequest,
			imageBytes + 1:            http.StatusBadRequest,
			mostImages*imageBytes + 1: http.StatusRequestEntityTooLarge,
		} {
			response := post(make([]byte, size))
			response.Body.Close()
			if response.StatusCode != want {
				t.Errorf("%d bytes: got %s, want %d", size, response.Status, want)
			}
		}
	})

	t.Run("shutdown finishes a request", func(t *testing.T) {
		pixels, labels := pictures(4, 1)
		connection := must(net.Dial("tcp", "127.0.0.1:"+port))
		defer connection.Close()
		answers := bufio.NewReader(connection)
		must(fmt.Fprintf(connection, "POST /classify HTTP/1.1\r\nHost: 127.0.0.1\r\n"+
			"Content-Length: %d\r\nExpect: 100-continue\r\n\r\n", len(pixels)))
		must(http.ReadResponse(answers, nil)) // the handler is waiting for the body
		if err := command.Process.Signal(syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		must(said.ReadString('\n'))
		must(connection.Write(pixels))
		checkAnswer(t, must(http.ReadResponse(answers, nil)), labels)
		must(io.ReadAll(said))
		if err := command.Wait(); err != nil {
			t.Errorf("the service ended with %v", err)
		}
	})
}

func TestRefusesAMissingFile(t *testing.T) {
	output, err := service(t, filepath.Join(t.TempDir(), "missing.tg")).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "missing.tg") {
		t.Errorf("got %v: %s", err, output)
	}
}
