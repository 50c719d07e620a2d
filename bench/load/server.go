package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"
	"time"
)

// server is a process of our own on a free loopback port.
type server struct {
	url    string
	pid    int
	client *http.Client
}

// withServer runs a scene against a fresh server, which must then stop cleanly.
func withServer(binary string, args []string, scene func(*server) error) error {
	command := exec.Command(binary, append(args, "-addr", "127.0.0.1:0")...)
	command.Env = []string{} // no LAPLACED_* variable, GOGC or GOMEMLIMIT of the caller's
	pipe, err := command.StderrPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	logs := bufio.NewReader(pipe)
	line, _ := logs.ReadBytes('\n')
	var listening struct{ Addr string }
	if json.Unmarshal(line, &listening) != nil {
		return errors.Join(fmt.Errorf("the server said: %s", line), command.Wait())
	}
	go func() { _, _ = io.Copy(io.Discard, logs) }()

	transport := &http.Transport{MaxIdleConnsPerHost: 1024, ExpectContinueTimeout: time.Minute, DialContext: dialThin}
	err = scene(&server{"http://" + listening.Addr, command.Process.Pid, &http.Client{Transport: transport, Timeout: 3 * time.Minute}})
	transport.CloseIdleConnections()
	return errors.Join(err, command.Process.Signal(syscall.SIGTERM), command.Wait())
}

// peakMemory returns the most bytes that have been resident.
func (s *server) peakMemory() (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid))
	if err != nil {
		return 0, err
	}
	kilobytes, err := numberAfter("VmHWM:", status)
	return 1024 * kilobytes, err
}

// idleMetric reads a metric with no other connection open.
func (s *server) idleMetric(name string) (float64, error) {
	s.client.CloseIdleConnections()
	time.Sleep(500 * time.Millisecond)
	response, err := s.client.Get(s.url + "/metrics")
	if err != nil {
		return 0, err
	}
	text, err := readAll(response)
	if err != nil {
		return 0, err
	}
	return numberAfter(name, text)
}

func numberAfter(label string, text []byte) (float64, error) {
	match := regexp.MustCompile(`(?m)^` + label + `\s+(\S+)`).FindSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("no %s", label)
	}
	return strconv.ParseFloat(string(match[1]), 64)
}

func readAll(response *http.Response) ([]byte, error) {
	text, err := io.ReadAll(response.Body)
	return text, errors.Join(err, response.Body.Close())
}

// dialThin caps a connection's send buffer. Real clients keep theirs on other hosts; here hundreds of them would use up
// the TCP memory that the server's kernel has, and it would drop packets.
func dialThin(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return conn, conn.(*net.TCPConn).SetWriteBuffer(128 << 10)
}
