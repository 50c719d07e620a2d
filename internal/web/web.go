// Package web is the playground.
package web

import (
	"io"
	"net/http"
)

// Playground serves / and /assets/.
func Playground() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, `<!doctype html><title>laplaced</title><a href="/docs">API reference</a>`)
	})
}
