package classify

import (
	"context"
	"crypto"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"

	"halfspan/workflows/limits"
)

// directories outlive a revision of the site file, so that a reload loses no keys.
var directories sync.Map // origin to *directory

// A directory is the public keys of one agent that a site file lists, by thumbprint.
type directory struct {
	origin string

	mu               sync.Mutex
	keys             map[string]crypto.PublicKey
	fetched, triedAt time.Time
}

// signedBy returns the listed agent that signed the request, or nothing.
func (c *Classifier) signedBy(r *http.Request) string {
	if len(c.site.SignedAgents) == 0 || r.Header["Signature-Input"] == nil {
		return ""
	}
	for _, s := range signatures(r, c.site.Origin, time.Now()) {
		for _, agent := range c.site.SignedAgents {
			if s.agent != "" && s.agent != agent {
				continue
			}
			stored, _ := directories.LoadOrStore(agent, &directory{origin: agent})
			key, reached := stored.(*directory).key(s.keyID)
			// Supervision only takes rights away, so a claim that cannot be checked is taken at its word.
			if s.madeBy(key) || (!reached && s.agent == agent) {
				return "signed by " + agent
			}
		}
	}
	return ""
}

// key fetches the directory when it is old or lacks the key, and keeps what it has if that fails.
func (d *directory) key(id string) (key crypto.PublicKey, everReached bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if (d.keys[id] == nil || time.Since(d.fetched) > limits.KeyLife) && time.Since(d.triedAt) > limits.KeyRefetch {
		if keys := fetchKeys(d.origin); keys != nil {
			d.keys, d.fetched = keys, time.Now()
		}
		d.triedAt = time.Now()
	}
	return d.keys[id], d.keys != nil
}

// fetchKeys follows no redirect, and returns nil on any failure.
func fetchKeys(origin string) map[string]crypto.PublicKey {
	ctx, cancel := context.WithTimeout(context.Background(), limits.KeyFetch)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, origin+"/.well-known/http-message-signatures-directory", nil)
	if err != nil {
		return nil
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	var listed struct{ Keys []json.RawMessage }
	if response.StatusCode != http.StatusOK || json.NewDecoder(io.LimitReader(response.Body, limits.KeyDirectory)).Decode(&listed) != nil {
		return nil
	}
	keys := map[string]crypto.PublicKey{}
	for _, raw := range listed.Keys {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(raw) != nil {
			continue // A kind of key that is not known here spoils no other.
		}
		if thumbprint, err := key.Thumbprint(crypto.SHA256); err == nil {
			keys[base64.RawURLEncoding.EncodeToString(thumbprint)] = key.Public().Key
		}
	}
	return keys
}
