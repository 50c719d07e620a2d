package handlers

import (
	"context"
	"encoding/json"
	"runtime"
	"strings"
	"sync"
	"testing"

	"laplaced/api"
	"laplaced/internal/engine"
)

func batchOf(items ...string) string { return `{"requests":[` + strings.Join(items, ",") + `]}` }

func TestBatchItemsMatchSingleRequests(t *testing.T) {
	f := start(t, func(c *Config) { c.MemoryBudget = 64 << 20 })
	items := []string{rate, regression("", `,"seed":2,"include":{"draws":5},"predict":{"x":[[1],[2]]}`), regression("", `,"include":{"draws":1e9}`)}
	for _, c := range malformed {
		if json.Valid([]byte(c.body)) {
			items = append(items, c.body)
		}
	}
	results := parse[struct{ Results []map[string]json.RawMessage }](t, f.post(batch, batchOf(items...)).ok()).Results
	for i, item := range items {
		want := strings.TrimSpace(string(f.post(single, item).body))
		if got := string(results[i]["result"]) + string(results[i]["problem"]); got != want {
			t.Errorf("%s gives %s in a batch, and %s alone", item, got, want)
		}
	}
	contains(t, f.post(batch, batchOf(regression("", `,"include":{"draws":9e6}`), rate)).ok(), `"too_large"`, "memory", `"result"`)
}

func TestBatchEnvelope(t *testing.T) {
	f := start(t)
	contains(t, f.post(batch, batchOf()).ok(), `{"results":[]}`)
	f.post(batch, `{}`).refused(api.ProblemCodeInvalidRequest, "/requests", "required")
	f.post(batch, rate).refused(api.ProblemCodeInvalidRequest, "/model", "requests")
}

func TestBatchItemsRunTogether(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	f := start(t)
	var both sync.WaitGroup
	both.Add(2)
	f.interpose(func(context.Context, engine.Options) error {
		both.Done()
		both.Wait()
		return nil
	})
	if got := f.post(batch, batchOf(rate, rate)).ok(); strings.Count(got, `"result"`) != 2 {
		t.Error(got)
	}
}
