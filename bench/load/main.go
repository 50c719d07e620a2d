// Command load builds the server, starts it on loopback, and checks how it behaves under load. It needs Linux.
//
//	go run ./bench/load
//
// It exits with an error if any answer is neither right nor a 503, if memory passes its bound, or if goroutines leak.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

func main() {
	span := flag.Duration("duration", 10*time.Second, "how long the overload lasts")
	factor := flag.Float64("factor", 10, "the overload, as a multiple of capacity")
	memory := flag.Int64("memory", 512, "the server's memory under overload, in MiB")
	rows := flag.Int("rows", 1_000_000, "rows of the 50-column request whose peak memory is measured")
	flag.Parse()
	if err := run(*span, *factor, *memory<<20, *rows); err != nil {
		log.Fatal(err)
	}
}

func run(span time.Duration, factor float64, memory int64, rows int) error {
	folder, err := os.MkdirTemp("", "load")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	binary := filepath.Join(folder, "server")
	if output, err := exec.Command("go", "build", "-o", binary, "laplaced/cmd/server").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return errors.Join(
		withServer(binary, nil, func(s *server) error { return largest(s, rows) }),
		withServer(binary, []string{"-memory", fmt.Sprint(memory)}, func(s *server) error { return overload(s, span, factor, memory) }),
	)
}
