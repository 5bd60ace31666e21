// Package company asks the application what only it knows: who the caller is, and the facts of a
// request. It reports the answer and decides nothing.
package company

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	"halfspan/workflows/limits"
)

// A Client calls one application.
type Client struct {
	// Transport addresses a path to the application, and follows no redirect.
	Transport http.RoundTripper
	// Sign returns one Ed25519 signature for each of the guardian's keys.
	Sign func(message []byte) [][]byte
}

// A Question is the body of a company check.
type Question struct {
	Operation string `json:"operation"`
	Inputs    any    `json:"inputs"`
	// Subject and Agent come with an API call, which has no login.
	Subject string `json:"subject,omitempty"`
	Agent   string `json:"agent,omitempty"`
}

// An Answer is a refusal, or else the subject and facts.
type Answer struct {
	Refusal string
	Subject string
	Facts   map[string]string
}

// Check asks about one operation, with the caller's login. An error means that there is no answer.
func (c Client) Check(ctx context.Context, method, path string, login http.Header, q Question) (Answer, error) {
	var reply struct {
		Refusal string                     `json:"refusal"`
		Subject json.RawMessage            `json:"subject"`
		Facts   map[string]json.RawMessage `json:"facts"`
	}
	status, err := c.call(ctx, method, path, login, q, &reply)
	switch {
	case status/100 == 4 || (status/100 == 2 && reply.Refusal != ""):
		return Answer{Refusal: cmp.Or(reply.Refusal, fmt.Sprintf("It answered with status %d.", status))}, nil
	case err != nil:
		return Answer{}, err
	case status != http.StatusOK:
		return Answer{}, fmt.Errorf("it answered with status %d", status)
	}

	answer := Answer{Facts: map[string]string{}}
	var ok bool
	if answer.Subject, ok = subject(reply.Subject); !ok {
		return Answer{}, errors.New("its answer names no usable subject")
	}
	for name, raw := range reply.Facts {
		if answer.Facts[name], ok = scalar(raw); !ok {
			return Answer{}, fmt.Errorf("its fact %q is not a string, a number or a boolean", name)
		}
	}
	return answer, nil
}

// call signs as Standard Webhooks does with an asymmetric key.
func (c Client) call(ctx context.Context, method, path string, header http.Header, question, reply any) (status int, err error) {
	body, err := json.Marshal(question)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, limits.CompanyCheck)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, path, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	id, timestamp := "msg_"+rand.Text(), strconv.FormatInt(time.Now().Unix(), 10)
	var signatures []string
	for _, signature := range c.Sign([]byte(id + "." + timestamp + "." + string(body))) {
		signatures = append(signatures, "v1a,"+base64.StdEncoding.EncodeToString(signature))
	}
	maps.Copy(request.Header, header)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Webhook-Id", id)
	request.Header.Set("Webhook-Timestamp", timestamp)
	request.Header.Set("Webhook-Signature", strings.Join(signatures, " "))
	request.Header["Idempotency-Key"] = nil // It changes nothing, so a dead connection may be retried.

	response, err := c.Transport.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, limits.CompanyAnswer))
	if err == nil && json.Unmarshal(data, reply) != nil {
		err = fmt.Errorf("its answer, with status %d, is not the expected JSON within %d bytes", response.StatusCode, limits.CompanyAnswer)
	}
	return response.StatusCode, err
}

// subject takes no boolean: false is how some applications say nobody, and every stranger would share it.
func subject(raw json.RawMessage) (name string, ok bool) {
	name, ok = scalar(raw)
	return name, ok && string(raw) != "true" && string(raw) != "false" &&
		strings.TrimSpace(name) != "" && len(name) <= limits.Subject && !strings.ContainsFunc(name, unicode.IsControl)
}

// scalar returns a string's text, or a number or boolean exactly as it was written.
func scalar(raw json.RawMessage) (text string, ok bool) {
	if len(raw) == 0 || strings.ContainsRune("{[n", rune(raw[0])) {
		return "", false
	}
	if raw[0] != '"' {
		return string(raw), true
	}
	err := json.Unmarshal(raw, &text)
	return text, err == nil
}
