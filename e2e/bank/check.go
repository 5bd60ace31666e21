package bank

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const signatureTolerance = 5 * time.Minute

// answerCheck is the company check: it names the customer and prices an order, and books nothing.
func (b *Bank) answerCheck(w http.ResponseWriter, r *http.Request) {
	refuse := func(status int, sentence string) { writeJSON(w, status, map[string]string{"refusal": sentence}) }

	body, err := io.ReadAll(r.Body)
	if err != nil || (b.checkKey != nil && !signed(b.checkKey, r.Header, body)) {
		refuse(http.StatusUnauthorized, "The call does not carry a valid signature.")
		return
	}
	var call struct {
		Operation string `json:"operation"`
		Inputs    Order  `json:"inputs"`
		// Subject comes with an API call, which has no login. The signature vouches for it.
		Subject string `json:"subject"`
	}
	if json.Unmarshal(body, &call) != nil || !slices.Contains([]string{"transfer", "pay", "consent"}, call.Operation) {
		refuse(http.StatusBadRequest, "The call does not describe a transfer or a consent.")
		return
	}
	user := b.visitOf(r).User
	if call.Operation == "pay" {
		user = call.Subject
	}
	if b.customers[user] == nil {
		refuse(http.StatusUnauthorized, "The customer is not signed in.")
		return
	}
	if call.Operation == "consent" {
		writeJSON(w, http.StatusOK, map[string]string{"subject": user})
		return
	}
	t, refusal := b.quote(user, call.Inputs)
	if refusal != "" {
		refuse(http.StatusUnprocessableEntity, refusal)
		return
	}
	writeJSON(w, http.StatusOK, map[string]any{
		"subject": user,
		"facts":   map[string]string{"fee": t.Fee, "from_name": t.FromName(), "to_name": t.ToName()},
	})
}

// signed verifies a Standard Webhooks asymmetric signature.
func signed(key ed25519.PublicKey, header http.Header, body []byte) bool {
	stamp := header.Get("Webhook-Timestamp")
	seconds, err := strconv.ParseInt(stamp, 10, 64)
	if err != nil || time.Since(time.Unix(seconds, 0)).Abs() > signatureTolerance {
		return false
	}
	message := append([]byte(header.Get("Webhook-Id")+"."+stamp+"."), body...)
	for field := range strings.FieldsSeq(header.Get("Webhook-Signature")) {
		encoded, asymmetric := strings.CutPrefix(field, "v1a,")
		signature, err := base64.StdEncoding.DecodeString(encoded)
		if asymmetric && err == nil && ed25519.Verify(key, message, signature) {
			return true
		}
	}
	return false
}
