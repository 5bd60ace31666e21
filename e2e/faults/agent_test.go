//go:build unix

package faults_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
)

// counts is how often each thing happened.
type counts struct {
	mu sync.Mutex
	of map[string]int
}

func (c *counts) add(what string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.of[what]++
}

// A hopper sends each request to a guardian that the seed chooses, as a load balancer might.
type hopper struct {
	*fleet
	mu     sync.Mutex
	random *rand.Rand
}

func (h *hopper) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	h.mu.Lock()
	r.Host, r.URL.Host = r.URL.Host, h.addresses[h.random.IntN(len(h.addresses))]
	h.mu.Unlock()
	return h.transport.RoundTrip(r)
}

// persist repeats a call until a guardian decides it.
func persist[T any](ctx context.Context, c *counts, call func() (T, error)) (T, error) {
	for {
		answer, err := call()
		switch refusal := protocol.AsProblem(err); {
		case err == nil || ctx.Err() != nil:
			return answer, err
		case refusal == nil:
			c.add("guardian unreachable")
		case refusal.Status == http.StatusServiceUnavailable:
			c.add("guardian unavailable")
		default:
			c.add(string(refusal.Code))
			return answer, err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// run does one task as a careless agent would: it takes a spare permit, races every permit with
// itself and the others, and then sends them all again. A refusal ends the task.
func (h *hopper) run(ctx context.Context, p plan, c *counts) {
	client := protocol.NewClient(h.origin, h)
	session, err := persist(ctx, c, func() (*protocol.Session, error) { return client.Open(ctx) })
	if err != nil {
		return
	}
	cookie := p.cookie() + "; " + session.Marker.Name + "=" + session.Marker.Value
	assignment := rig.Assignment(p.workflow, map[string]any{"task": strconv.Itoa(p.id), "amount": strconv.Itoa(p.amount)})
	state, err := persist(ctx, c, func() (protocol.State, error) {
		return session.StartTask(ctx, assignment, protocol.Credentials{Cookie: cookie})
	})
	if err != nil {
		return
	}
	proposal := (&rig.Agent{Task: state.Task}).Proposal(0)
	decision, err := persist(ctx, c, func() (protocol.Decision, error) { return session.Propose(ctx, proposal) })
	if err != nil {
		return
	}
	held := protocol.HeldRequest{
		Permit: decision.Permit, Method: http.MethodPost, URL: h.origin + "/" + p.operation,
		Headers: http.Header{"Cookie": {cookie}, "Content-Type": {"application/x-www-form-urlencoded"}},
		Text:    fmt.Sprintf("task=%d&amount=%d", p.id, p.amount),
	}
	var permits []string
	for range p.sends + 1 {
		if clearance, err := persist(ctx, c, func() (protocol.Clearance, error) { return session.Review(ctx, held) }); err == nil {
			permits = append(permits, clearance.Permit)
		}
	}
	send := func(permit string) {
		_, _ = persist(ctx, c, func() (int, error) { return h.send(ctx, held, permit) }) // The audit judges it.
	}
	var racing sync.WaitGroup
	for _, permit := range permits {
		racing.Go(func() { send(permit) })
		racing.Go(func() { send(permit) })
	}
	racing.Wait()
	for _, permit := range permits {
		send(permit)
	}
}

func (h *hopper) send(ctx context.Context, held protocol.HeldRequest, permit string) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, held.Method, held.URL, strings.NewReader(held.Text))
	if err != nil {
		return 0, err
	}
	request.Header = http.Header(held.Headers).Clone()
	request.Header.Set(protocol.PermitHeader, permit)
	response, err := h.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	if code := response.Header.Get(protocol.RefusalHeader); code != "" {
		return 0, &protocol.Problem{Code: protocol.Code(code), Status: response.StatusCode}
	}
	return response.StatusCode, err
}
