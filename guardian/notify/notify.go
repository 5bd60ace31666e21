// Package notify sends one message to one receiver. It is never given terms, inputs or reasons,
// and its errors never hold an address, which may be a secret.
package notify

import (
	"bytes"
	"context"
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

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"halfspan/workflows"
	"halfspan/workflows/limits"
)

// A Receiver is an entry of the site file, with what it takes from the environment.
type Receiver struct {
	workflows.Receiver
	address string
	signers []*webhooks.Webhook
}

// New refuses an entry whose address or secret is missing or unusable.
func New(entry workflows.Receiver) (*Receiver, error) {
	r := &Receiver{Receiver: entry, address: entry.URL}
	if entry.URLEnv != "" {
		r.address = strings.TrimSpace(os.Getenv(entry.URLEnv))
		if _, usable := workflows.WebAddress(r.address); !usable {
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
		signer, err := webhooks.NewWebhookRaw(secret)
		if err != nil {
			return nil, unusable
		}
		r.signers = append(r.signers, signer)
	}
	if len(r.signers) == 0 {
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
		if err := r.sign(request.Header, m.ID, body); err != nil {
			return err
		}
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
func (r *Receiver) sign(header http.Header, id string, body []byte) error {
	now := time.Now()
	var signatures []string
	for _, signer := range r.signers {
		signature, err := signer.Sign(id, now, body)
		if err != nil {
			return err
		}
		signatures = append(signatures, signature)
	}
	header.Set(webhooks.HeaderWebhookID, id)
	header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(webhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	return nil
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
