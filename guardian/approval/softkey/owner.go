// Package softkey plays a person at the console, with a passkey made in software. Its signatures
// are real and it enrols by invitation like anyone else, but no person stands behind it: it is for
// the demo, for verifying workflows on staging, and for tests.
package softkey

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"sync"

	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
)

// An Owner is a browser with one passkey. The console's refusals come back as *protocol.Problem.
type Owner struct {
	Passkey Authenticator
	Client  *http.Client
	// signing keeps answers in the order of their counters.
	signing sync.Mutex
}

// Fields are the JSON body of a console action.
type Fields = map[string]any

// New returns an owner who has yet to enrol.
func New() *Owner {
	jar, _ := cookiejar.New(nil) // never fails
	return &Owner{Client: &http.Client{Jar: jar}}
}

// Enrol creates the passkey with an invitation, which also signs the owner in.
func (o *Owner) Enrol(ctx context.Context, inviteURL string) error {
	return o.ceremony(ctx, originOf(inviteURL)+"/enrol", Fields{"invitation": inviteURL}, o.Passkey.Create)
}

// SignIn signs in at the console that link is on.
func (o *Owner) SignIn(ctx context.Context, link string) error {
	return o.ceremony(ctx, originOf(link)+"/sign-in", nil, o.Passkey.Get)
}

// Terms reads the terms from the approval page at link.
func (o *Owner) Terms(ctx context.Context, link string) ([]Term, error) {
	page, err := o.Read(ctx, link)
	return page.Terms, err
}

// Approve signs the terms that the page at link shows.
func (o *Owner) Approve(ctx context.Context, link string) error {
	page, err := o.Read(ctx, link)
	if err != nil {
		return err
	}
	return o.ceremony(ctx, link+"/approve", Fields{"termsHash": page.TermsHash}, o.Passkey.Get)
}

// Deny refuses the request at link.
func (o *Owner) Deny(ctx context.Context, link string) error {
	return o.Post(ctx, link+"/deny", nil, nil)
}

// ClearHold signs the clearing of the hold with this ID, at the console that link is on.
func (o *Owner) ClearHold(ctx context.Context, link, id string) error {
	return o.ceremony(ctx, originOf(link)+"/holds/"+url.PathEscape(id)+"/clear", nil, o.Passkey.Get)
}

func (o *Owner) ceremony(ctx context.Context, action string, body Fields, sign func(string, Options) (Credential, error)) error {
	o.signing.Lock()
	defer o.signing.Unlock()
	signed, err := o.Answer(ctx, action, body, sign)
	if err != nil {
		return err
	}
	return o.Post(ctx, action, signed, nil)
}

// Answer fetches an action's challenge, and returns body with the passkey's answer added, unsent.
func (o *Owner) Answer(ctx context.Context, action string, body Fields, sign func(origin string, o Options) (Credential, error)) (Fields, error) {
	var prompt struct {
		Nonce     string  `json:"nonce"`
		PublicKey Options `json:"publicKey"`
	}
	if err := o.Post(ctx, action+"/challenge", body, &prompt); err != nil {
		return nil, err
	}
	credential, err := sign(originOf(action), prompt.PublicKey)
	signed := Fields{"nonce": prompt.Nonce, "credential": credential}
	maps.Copy(signed, body)
	return signed, err
}

// Post sends a console action, and decodes its answer into answer unless that is nil.
func (o *Owner) Post(ctx context.Context, action string, body Fields, answer any) error {
	sent, err := json.Marshal(body)
	if err != nil {
		return err
	}
	got, err := o.fetch(ctx, http.MethodPost, action, sent)
	if err != nil || answer == nil {
		return err
	}
	return json.Unmarshal(got, answer)
}

func (o *Owner) fetch(ctx context.Context, method, link string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, link, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := o.Client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	got, err := io.ReadAll(io.LimitReader(response.Body, limits.Answer))
	if err != nil || response.StatusCode == http.StatusOK {
		return got, err
	}
	var problem protocol.Problem
	if json.Unmarshal(got, &problem) != nil {
		return nil, fmt.Errorf("the console answered %s", response.Status)
	}
	return nil, &problem
}

// originOf is empty for a malformed link, which the request for it then reports.
func originOf(link string) string {
	u, err := url.Parse(link)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host
}
