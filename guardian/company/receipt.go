package company

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"halfspan/workflows/limits"
)

// An Inquiry asks what became of a dispatch.
type Inquiry struct {
	Dispatch  string    `json:"dispatch"`
	Operation string    `json:"operation"`
	Subject   string    `json:"subject,omitempty"`
	SentAt    time.Time `json:"sent_at"`
}

// A Receipt is the application's word on a dispatch.
type Receipt struct {
	Dispatch string            `json:"dispatch"`
	Outcome  string            `json:"outcome"`
	Receipt  map[string]string `json:"receipt,omitempty"`
}

// Unknown is the outcome of an application that cannot yet tell.
const Unknown = "unknown"

// Reconcile asks about one dispatch. The answer must name it, so that no stock reply settles anything.
func (c Client) Reconcile(ctx context.Context, method, path string, q Inquiry) (receipt Receipt, err error) {
	status, err := c.call(ctx, method, path, nil, q, &receipt)
	if err == nil && (status != http.StatusOK || receipt.Dispatch != q.Dispatch) {
		err = fmt.Errorf("the application answered with status %d, and must give 200 and name dispatch %s", status, q.Dispatch)
	}
	return receipt, errors.Join(err, receipt.check())
}

func (r Receipt) check() error {
	size := 0
	for name, value := range r.Receipt {
		if size += len(name) + len(value); size > limits.Receipt || strings.ContainsRune(name+value, 0) {
			return fmt.Errorf("its receipt must be text of at most %d bytes", limits.Receipt)
		}
	}
	return nil
}

// A Mailbox reads the receipts that an application signs as Standard Webhooks.
type Mailbox struct{ verifier *webhooks.Webhook }

// NewMailbox takes its secret from the environment variable.
func NewMailbox(variable string) (*Mailbox, error) {
	secret := strings.TrimSpace(os.Getenv(variable))
	verifier, err := webhooks.NewWebhook(secret)
	if err != nil || len(secret) < limits.ReceiptSecret {
		return nil, fmt.Errorf("receipts need their secret: set %s to whsec_ and the output of openssl rand -base64 32", variable)
	}
	return &Mailbox{verifier}, nil
}

// Read returns an authentic, recent receipt.
func (m *Mailbox) Read(header http.Header, body []byte) (receipt Receipt, err error) {
	if m.verifier.Verify(body, header) != nil {
		return receipt, errors.New("its signature is wrong or more than five minutes old")
	}
	if json.Unmarshal(body, &receipt) != nil {
		return receipt, errors.New("it is not JSON with a dispatch and an outcome")
	}
	return receipt, receipt.check()
}
