// Package examples holds the requests and the data that docs/examples.md shows and the playground offers.
package examples

import "embed"

// Files has the requests, and their tables under data/.
//
//go:embed *.json data/*.csv
var Files embed.FS
