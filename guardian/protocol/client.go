package protocol

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"halfspan/workflows/limits"
)

// A Client speaks to one site's guardian. A refusal comes back as a *Problem.
type Client struct {
	origin string
	http   *http.Client
}

// NewClient returns a client for the site at origin. A nil transport means the default one.
func NewClient(origin string, transport http.RoundTripper) *Client {
	// A redirect would carry the token and the login to wherever it points.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{strings.TrimSuffix(origin, "/"), &http.Client{Transport: transport, CheckRedirect: stay}}
}

// Manifest reads agent.json.
func (c *Client) Manifest(ctx context.Context) (*Manifest, error) {
	var m Manifest
	_, err := c.call(ctx, http.MethodGet, ManifestPath, http.Header{}, nil, &m)
	return &m, err
}

// A Session is an open session, with the marker that its browser must carry.
type Session struct {
	Opened
	Marker *http.Cookie
	client *Client
}

// Open opens a session.
func (c *Client) Open(ctx context.Context) (*Session, error) {
	s := &Session{client: c}
	cookies, err := c.call(ctx, http.MethodPost, SessionsPath, http.Header{}, struct{}{}, &s.Opened)
	if err != nil {
		return nil, err
	}
	for _, cookie := range cookies {
		if cookie.Name == MarkerCookie {
			s.Marker = cookie
			return s, nil
		}
	}
	return nil, fmt.Errorf("%s opened a session without its marker cookie: check that nothing in between drops Set-Cookie", c.origin)
}

// Credentials are the login that the client holds at the site.
type Credentials struct {
	Cookie string // as in a Cookie header
	Header string // the value of the site's login header
}

// StartTask assigns a task. The guardian binds it to login, and shows login to the company check.
func (s *Session) StartTask(ctx context.Context, a Assignment, login Credentials) (State, error) {
	header := http.Header{}
	if login.Cookie != "" {
		header.Set("Cookie", login.Cookie)
	}
	if login.Header != "" {
		header.Set(LoginHeader, login.Header)
	}
	return callAs[State](ctx, s, http.MethodPost, TasksPath, header, a)
}

// Propose asks for a local permit.
func (s *Session) Propose(ctx context.Context, p Proposal) (Decision, error) {
	return callAs[Decision](ctx, s, http.MethodPost, ProposalPath, http.Header{}, p)
}

// Review asks for a network permit.
func (s *Session) Review(ctx context.Context, r HeldRequest) (Clearance, error) {
	return callAs[Clearance](ctx, s, http.MethodPost, RequestsPath, http.Header{}, r)
}

// Report gives a step's result when no proposal follows to carry it. Like State with the longest
// wait, it first lets dispatches in flight end. Reporting twice is harmless.
func (s *Session) Report(ctx context.Context, r StepResult) (State, error) {
	return callAs[State](ctx, s, http.MethodPost, ResultsPath, http.Header{}, r)
}

// State reads the guardian's record. While an approval is pending, or a dispatch is pending or
// uncertain, it waits for that to change, for at most wait and limits.Wait.
func (s *Session) State(ctx context.Context, wait time.Duration) (State, error) {
	return callAs[State](ctx, s, http.MethodGet, fmt.Sprintf("%s?wait=%.3f", SessionPath, max(wait, 0).Seconds()), http.Header{}, nil)
}

// Close ends the session. Its login stays supervised.
func (s *Session) Close(ctx context.Context) error {
	_, err := callAs[State](ctx, s, http.MethodDelete, SessionPath, http.Header{}, nil)
	return err
}

func callAs[Answer any](ctx context.Context, s *Session, method, path string, header http.Header, message any) (Answer, error) {
	var answer Answer
	header.Set("Authorization", "Bearer "+s.Token)
	_, err := s.client.call(ctx, method, path, header, message, &answer)
	return answer, err
}

func (c *Client) call(ctx context.Context, method, path string, header http.Header, message, answer any) ([]*http.Cookie, error) {
	var body bytes.Buffer
	if message != nil {
		header.Set("Content-Type", "application/json")
		if err := json.NewEncoder(&body).Encode(message); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.origin+path, &body)
	if err != nil {
		return nil, err
	}
	request.Header = header
	response, err := c.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Halfspan at %s: %w", c.origin, err)
	}
	defer response.Body.Close()

	refused := response.Header.Get(RefusalHeader) != ""
	problem := &Problem{}
	if refused {
		answer = problem
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, limits.Answer))
	if err != nil {
		return nil, fmt.Errorf("lost Halfspan's answer from %s: %w", c.origin, err)
	}
	if (!refused && response.StatusCode/100 != 2) || json.Unmarshal(data, answer) != nil {
		return nil, fmt.Errorf("%s answered %s with status %d and not as Halfspan does: check that Halfspan serves this address", c.origin, path, response.StatusCode)
	}
	if refused {
		return nil, problem
	}
	return response.Cookies(), nil
}
