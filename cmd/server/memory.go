package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	// overhead is memory that no request pays for: code, stacks, connections and the ballast's garbage.
	overhead  = 48 << 20
	minMemory = 2 * overhead
	// ballast is a heap object that is never touched, and so never resident. Without it the live heap between small
	// requests is a few megabytes, and the collector runs after every few of them, which halves their rate.
	ballast = 32 << 20
	// gcPercent keeps garbage to half of the live heap. Collecting is cheap, as the large arrays hold no pointers.
	gcPercent = 50
)

// detectMemory returns the container's limit or, if there is none, the machine's memory. It is 0 if neither is known.
func detectMemory() int64 {
	bytes, _ := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	return int64(bytes)
}

// budgetFor returns the share of the process's memory that requests may reserve. The rest is room for garbage.
func budgetFor(memory int64) int64 { return memory/5*4 - overhead }

// tuneCollector fits the collector to the process's memory, unless GOGC or GOMEMLIMIT does. It returns the undoing.
func tuneCollector(memory int64) (undo func()) {
	weight := make([]byte, ballast)
	percent, limit := debug.SetGCPercent(gcPercent), debug.SetMemoryLimit(-1)
	if os.Getenv("GOGC") != "" {
		debug.SetGCPercent(percent)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memory/10*9 - overhead/2 + ballast) // the runtime counts the ballast, and not the code
	}
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
		runtime.KeepAlive(weight)
	}
}
