package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	stdlog "log"
	"net"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/rs/zerolog"

	"laplaced/internal/handlers"
)

// Run serves until ctx ends, and then lets the accepted requests finish. Logs and usage go to output.
func Run(ctx context.Context, args []string, output io.Writer) error {
	s, err := parseSettings(args, output)
	if err != nil {
		return err
	}
	if s.healthcheck {
		return healthcheck(ctx, s)
	}
	log := zerolog.New(zerolog.SyncWriter(output)).Level(s.logLevel).With().Timestamp().Logger()
	s.service.Log = log
	defer tuneCollector(s.memory)()

	if s.pprofAddr != "" {
		router := chi.NewRouter()
		router.Mount("/debug", middleware.Profiler())
		profiler := newServer(router, s)
		if _, err := serve(profiler, s.pprofAddr, nil, log.Info().Str("serves", "pprof")); err != nil {
			return err
		}
		defer func() { _ = profiler.Close() }()
	}

	service := handlers.New(s.service)
	server := newServer(service, s)
	defer func() { _ = server.Close() }()
	failed, err := serve(server, s.addr, s.tls, log.Info().Str("serves", "api").Bool("tls", s.tls != nil).
		Int("api_keys", len(s.service.Keys)).Int64("memory_budget", s.service.MemoryBudget))
	if err != nil {
		return err
	}
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	service.Drain()
	log.Info().Msg("draining")
	time.Sleep(s.drainDelay)
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.shutdownTimeout)
	defer cancel()
	if err := server.Shutdown(grace); err != nil {
		return fmt.Errorf("requests were still running after -shutdown-timeout %v: %w", s.shutdownTimeout, err)
	}
	log.Info().Msg("stopped")
	return nil
}

// newServer speaks HTTP/1.1 only: on a shared HTTP/2 connection, a body that waits its turn would block the others.
// The handlers replace the read deadline as a body moves, and set the write deadline.
func newServer(handler http.Handler, s *settings) *http.Server {
	return &http.Server{
		Handler:        handler,
		ReadTimeout:    s.service.StallTimeout,
		IdleTimeout:    s.idleTimeout,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       stdlog.New(s.service.Log.With().Str("level", "warn").Logger(), "", 0),
	}
}

// serve listens, logs the address with the event, and serves in the background.
func serve(server *http.Server, addr string, config *tls.Config, event *zerolog.Event) (<-chan error, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, err
	}
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	event.Stringer("addr", listener.Addr()).Msg("listening")
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	return failed, nil
}
