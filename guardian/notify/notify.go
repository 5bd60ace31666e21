// Package notify sends one message to one receiver. It is never given terms, inputs or reasons,
// and its errors never hold an address, which may be a secret.
package notify

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"halfspan/workflows"
	"halfspan/workflows/limits"
)

// A Receiver is an entry of the site file, with what it takes from the environment.
type Receiver struct {
	workflows.Receiver
	address string
	secrets [][]byte
}

// New refuses an entry whose address or secret is missing or unusable.
func New(entry workflows.Receiver) (*Receiver, error) {
	r := &Receiver{Receiver: entry, address: entry.URL}
	if entry.URLEnv != "" {
		r.address = strings.TrimSpace(os.Getenv(entry.URLEnv))
		if _, usable := workflows.ReceiverAddress(r.address); !usable {
			return nil, fmt.Errorf("notify needs an address that starts with https:// or http://: set %s", entry.URLEnv)
		}
	}
	if entry.Slack {
		return r, nil
	}
	unusable := fmt.Errorf("notify needs its secret: set %s to whsec_ and at least %d random bytes in base64", entry.SecretEnv, limits.WebhookSecret)
	for written := range strings.FieldsSeq(os.Getenv(entry.SecretEnv)) {
		secret, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(written, "whsec_"))
		if err != nil || len(secret) < limits.WebhookSecret {
			return nil, unusable
		}
		r.secrets = append(r.secrets, secret)
	}
	if len(r.secrets) == 0 {
		return nil, unusable
	}
	return r, nil
}

var client = &http.Client{
	Timeout:       limits.NotifyAnswer,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Send tries once. Only a 2xx status is acceptance.
func (r *Receiver) Send(ctx context.Context, m Message) error {
	body := m.webhook()
	if r.Slack {
		body = m.slack()
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.address, bytes.NewReader(body))
	if err != nil {
		return withoutAddress(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Halfspan")
	if !r.Slack {
		r.sign(request.Header, m.ID, body)
	}
	response, err := client.Do(request)
	if err != nil {
		return withoutAddress(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d", response.StatusCode)
	}
	return nil
}

// sign uses every secret, so that a receiver can change secrets at its own pace.
func (r *Receiver) sign(header http.Header, id string, body []byte) {
	now := strconv.FormatInt(time.Now().Unix(), 10)
	var signatures []string
	for _, secret := range r.secrets {
		mac := hmac.New(sha256.New, secret)
		mac.Write(append([]byte(id+"."+now+"."), body...))
		signatures = append(signatures, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	header.Set("Webhook-Id", id)
	header.Set("Webhook-Timestamp", now)
	header.Set("Webhook-Signature", strings.Join(signatures, " "))
}

func withoutAddress(err error) error {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("its host name was not found")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("its certificate is not trusted")
	}
	if os.IsTimeout(err) {
		return fmt.Errorf("it did not answer in %s", limits.NotifyAnswer)
	}
	return errors.New("the connection failed")
}
