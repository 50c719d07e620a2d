// Package web is the playground: one page and its modules, served as they are written.
package web

import (
	"embed"
	"io/fs"
	"net/http"
	"strings"

	"laplaced/examples"
)

//go:embed index.html assets
var page embed.FS

// policy allows this server's own files and nothing inline. Trusted Types also forbid turning any string into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Playground serves / and /assets/.
func Playground() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		files, name := page, strings.TrimPrefix(r.URL.Path, "/")
		if example, ok := strings.CutPrefix(name, "assets/examples/"); ok {
			files, name = examples.Files, example
		} else if name == "" {
			name = "index.html"
		}
		if info, err := fs.Stat(files, name); err != nil || info.IsDir() {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		http.ServeFileFS(w, r, files, name)
	})
}
