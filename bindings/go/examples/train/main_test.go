package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"libtg.example/libtg.git/bindings/go/tg"
)

func TestLearnsInFlatMemoryAndSavesItsWeights(t *testing.T) {
	path := filepath.Join(t.TempDir(), "spirals.safetensors")
	var out strings.Builder
	if err := train(&out, 400, path); err != nil {
		t.Fatal(err)
	}
	report := regexp.MustCompile(`accuracy (\d\.\d\d), (\d+) live`)
	reports := report.FindAllStringSubmatch(out.String(), -1)
	if len(reports) != 4 || reports[3][1] < "0.95" || reports[3][2] != reports[0][2] {
		t.Errorf("want an accuracy of 0.95 and the same memory throughout, got:\n%s", &out)
	}
	if text, err := tg.Inspect(path); !strings.Contains(string(text), "hidden.weight") {
		t.Errorf("the file holds %s, %v", text, err)
	}
}
