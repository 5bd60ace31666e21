package guardian

import (
	"net/netip"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"

	"halfspan/workflows/limits"
)

// network is what one client is taken to control: an IPv4 address, or an IPv6 /64.
func network(address netip.Addr) string {
	if address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}

func (t *turn) network() string {
	address, _ := netip.ParseAddr(t.Address) // Open wrote it.
	return network(address)
}

// rates are kept in memory, so that a flood never reaches the database.
type rates struct {
	mu       sync.Mutex
	limiters *simplelru.LRU[string, *rate.Limiter]
}

func newRates() *rates {
	limiters, _ := simplelru.NewLRU[string, *rate.Limiter](limits.TrackedAddresses, nil) // Only a size below 1 fails.
	return &rates{limiters: limiters}
}

func (r *rates) allow(key string, burst int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	limiter, ok := r.limiters.Get(key)
	if !ok || limiter.Burst() != burst {
		limiter = rate.NewLimiter(rate.Limit(float64(burst)/limits.SessionRefill.Seconds()), burst)
		r.limiters.Add(key, limiter)
	}
	return limiter.Allow()
}
