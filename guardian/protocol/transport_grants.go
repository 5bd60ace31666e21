package protocol

import (
	"crypto/sha256"
	"encoding/json"
	"sync"
	"time"

	"halfspan/workflows/limits"
)

type callHash [sha256.Size]byte

// grants are the read grants that have uses left. Each one's Uses counts those.
type grants struct {
	mu   sync.Mutex
	left map[callHash]Next
}

func grantKey(call Call) callHash {
	encoded, _ := json.Marshal(call) // It holds only text and bytes.
	return sha256.Sum256(encoded)
}

func (g *grants) take(key callHash) (Next, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	next, ok := g.left[key]
	if ok = ok && time.Now().Before(next.ExpiresAt); ok && next.Uses > 1 {
		next.Uses--
		g.left[key] = next
	} else {
		delete(g.left, key)
	}
	return next, ok
}

// keepRest keeps what is left of a permit after its first use.
func (g *grants) keepRest(key callHash, next Next) {
	if next.Uses--; next.Uses < 1 {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.left == nil || len(g.left) >= limits.KeptGrants {
		g.left = map[callHash]Next{}
	}
	g.left[key] = next
}

func (g *grants) drop(key callHash) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.left, key)
}
