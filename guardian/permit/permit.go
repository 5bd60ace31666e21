package permit

import (
	"crypto/sha256"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-json"
)

// Claims are what a network permit binds.
type Claims struct {
	Session string `json:"s"`
	Task    string `json:"t"`
	// Generation stands for the policy revision.
	Generation int64 `json:"g"`
	// Local is the step's local permit, which was given for one observation.
	Local     string `json:"p"`
	Step      string `json:"e"`
	Operation string `json:"o"`
	// Ordinal tells apart the sends of a step that sends its operation more than once.
	Ordinal int `json:"n,omitempty"`
	// Request is a Digest. The task stands for the login, since any change of login voids it.
	Request string `json:"r"`
	// Expires is in Unix milliseconds, by the database's clock.
	Expires int64 `json:"x"`
	// Agent and Subject are set on an API call's permit.
	Agent   string `json:"a,omitempty"`
	Subject string `json:"u,omitempty"`
}

// ExpiresAt is Expires as a time.
func (c Claims) ExpiresAt() time.Time { return time.UnixMilli(c.Expires).UTC() }

// DispatchID is the same for every permit of one send of one step.
func (c Claims) DispatchID() string {
	sum := sha256.Sum256(frame(make([]byte, 0, 128), []string{c.Task, c.Step, c.Operation, strconv.Itoa(c.Ordinal)}))
	return DispatchPrefix(c.Task) + encoding.EncodeToString(sum[:9])
}

// DispatchPrefix begins the ID of each of a task's dispatches, so that they are stored together.
func DispatchPrefix(task string) string { return "d_" + strings.TrimPrefix(task, "t_") + "_" }

// Sign returns the permit for claims at the site with the given public origin.
func (k *Keys) Sign(site string, claims Claims) string {
	payload, _ := json.Marshal(claims) //nolint:errchkjson // Strings and ints always encode.
	return k.Issue(networkPermit, site, string(payload))
}

// Verify returns the claims of an authentic permit for the site.
func (k *Keys) Verify(site, permit string) (claims Claims, ok bool) {
	payload, ok := k.Open(networkPermit, site, permit)
	return claims, ok && json.Unmarshal([]byte(payload), &claims) == nil
}

// Digest fingerprints a request: its body, and every other part that a permit binds. It is keyed,
// because it is recorded and a short body could be guessed from a plain hash.
func (k *Keys) Digest(body []byte, parts ...string) string {
	sum := sha256.Sum256(body)
	return k.Fingerprint(append([]string{"request", string(sum[:])}, parts...)...)
}
