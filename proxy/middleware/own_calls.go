package middleware

import (
	"crypto/ed25519"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"time"

	"halfspan/guardian/intake"
	"halfspan/workflows"
	"halfspan/workflows/limits"
)

// isOwnCall recognises the guardian's calls to an upstream that is this application. The gate would
// refuse one that carries a supervised login, as a write by that agent.
func (h *Halfspan) isOwnCall(w http.ResponseWriter, r *http.Request) bool {
	signatures := r.Header.Get("Webhook-Signature")
	if signatures == "" || !isCalledAt(h.guardian.Site(h.host).File, r) {
		return false
	}
	timestamp := r.Header.Get("Webhook-Timestamp")
	sent, err := strconv.ParseInt(timestamp, 10, 64)
	if now := time.Now().Unix(); err != nil || sent < now-limits.OwnCallSkew || sent > now+limits.OwnCallSkew {
		return false
	}
	var held intake.Body
	defer held.Release()
	body, err := held.Read(w, r, limits.Message)
	if err != nil {
		return false
	}
	message := append([]byte(r.Header.Get("Webhook-Id")+"."+timestamp+"."), body...)
	keys := h.guardian.PublicKeys()
	// The guardian signs once with each key, so that any more are a stranger's waste of time.
	for _, field := range strings.SplitN(signatures, " ", len(keys)+1) {
		signature, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(field, "v1a,"))
		for _, key := range keys {
			if err == nil && ed25519.Verify(key.Key, message, signature) {
				return true
			}
		}
	}
	return false
}

// isCalledAt is needed because a signature does not cover the address.
func isCalledAt(file *workflows.Site, r *http.Request) bool {
	is := func(call *workflows.CompanyCheck) bool {
		return call != nil && call.Method == r.Method && call.Path == r.RequestURI
	}
	for _, op := range file.Operations {
		if is(op.CompanyCheck) || is(op.Reconcile) {
			return true
		}
	}
	return file.API != nil && is(file.API.IdentityCheck)
}
