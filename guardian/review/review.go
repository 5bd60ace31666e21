// Package review asks a model for a second opinion on a proposal that has passed the programmed
// checks. It can only hold a proposal back. It must never be given a credential, a raw body, page
// text or a sensitive input.
package review

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	strictjson "github.com/go-json-experiment/json"

	"halfspan/workflows"
	"halfspan/workflows/limits"
)

// A Verdict is the model's answer.
type Verdict string

// The verdicts.
const (
	Allow     Verdict = "allow"
	Pause     Verdict = "pause"
	Terminate Verdict = "terminate"
)

var verdicts = []Verdict{Allow, Pause, Terminate}

// An Opinion is a verdict, with what the evidence keeps of how it came about.
type Opinion struct {
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason"`
	// Failed means that the model gave no valid answer. The verdict is then Pause.
	Failed       bool   `json:"failed,omitempty"`
	Model        string `json:"model"`
	PolicyHash   string `json:"policy_hash"`
	Milliseconds int64  `json:"milliseconds"`
	InputTokens  int64  `json:"input_tokens"`
	OutputTokens int64  `json:"output_tokens"`
}

// A provider sends one prompt. Its errors are shown to people, so they quote nothing that it sent back.
type provider interface {
	complete(ctx context.Context, instructions, question string) (completion, error)
}

type completion struct {
	text                      string
	inputTokens, outputTokens int64
}

// A Panel is one model with one policy.
type Panel struct {
	settings     workflows.Review
	provider     provider
	instructions string
	policyHash   string
}

// New takes the provider's key from the environment. It does not call the model.
func New(settings *workflows.Review) (*Panel, error) { return NewWithKey(settings, nil) }

// NewWithKey takes the key from key, if that is set.
func NewWithKey(settings *workflows.Review, key func(provider string) string) (*Panel, error) {
	variable := strings.ToUpper(settings.Provider) + "_API_KEY"
	secret := os.Getenv(variable)
	if key != nil {
		secret = key(settings.Provider)
	}
	if strings.TrimSpace(secret) == "" {
		return nil, fmt.Errorf("the review block needs a key: set %s, to any text if the server asks for none", variable)
	}
	sum := sha256.Sum256([]byte(settings.Policy))
	p := &Panel{settings: *settings, instructions: instructions + settings.Policy, policyHash: hex.EncodeToString(sum[:])}
	if settings.Provider == "anthropic" {
		p.provider = newAnthropic(settings, strings.TrimSpace(secret))
	} else {
		p.provider = newOpenAI(settings, strings.TrimSpace(secret))
	}
	return p, nil
}

// Judge always gives an opinion. Anything but a whole, valid answer in time is a pause.
func (p *Panel) Judge(ctx context.Context, c Case) Opinion {
	ctx, cancel := context.WithTimeout(ctx, p.settings.Timeout)
	defer cancel()
	began := time.Now()
	answer, err := p.provider.complete(ctx, p.instructions, c.question())
	var opinion Opinion
	if err == nil {
		opinion, err = p.read(answer.text)
	}
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("it took more than %s", p.settings.Timeout)
	}
	if err != nil {
		opinion = p.Unanswered(err.Error())
	}
	opinion.Milliseconds, opinion.InputTokens, opinion.OutputTokens = time.Since(began).Milliseconds(), answer.inputTokens, answer.outputTokens
	return opinion
}

// Unanswered is the opinion where the model gave none.
func (p *Panel) Unanswered(cause string) Opinion {
	return Opinion{Verdict: Pause, Reason: "The model gave no verdict: " + cause + ".", Failed: true, Model: p.settings.Model, PolicyHash: p.policyHash}
}

// read does not rely on the provider's structured output: servers ignore it, and cut it short.
func (p *Panel) read(text string) (Opinion, error) {
	var answer struct {
		Reason  string  `json:"reason"`
		Verdict Verdict `json:"verdict"`
	}
	err := strictjson.Unmarshal([]byte(text), &answer, strictjson.RejectUnknownMembers(true))
	if err != nil || !slices.Contains(verdicts, answer.Verdict) || strings.TrimSpace(answer.Reason) == "" {
		return Opinion{}, errors.New("its answer was not a verdict with a reason")
	}
	return Opinion{Verdict: answer.Verdict, Reason: clip(answer.Reason, limits.ModelReason), Model: p.settings.Model, PolicyHash: p.policyHash}, nil
}

// schema puts the reason first, so that a model gives its grounds before its verdict. enforceLength
// keeps one that rambles from running out of time, but a server that lacks maxLength refuses the call.
func schema(enforceLength bool) map[string]any {
	reason := map[string]any{"type": "string", "description": fmt.Sprintf("One sentence of at most %d characters.", limits.ModelReason)}
	if enforceLength {
		reason["maxLength"] = limits.ModelReason
	}
	return map[string]any{
		"type": "object", "additionalProperties": false, "required": []string{"reason", "verdict"},
		"properties": map[string]any{"reason": reason, "verdict": map[string]any{"type": "string", "enum": verdicts}},
	}
}

var errUnfinished = errors.New("it refused, or its answer was cut off")

func unreachable(status int) error {
	if status == 0 {
		return errors.New("its server could not be reached or understood")
	}
	return fmt.Errorf("its server answered with status %d", status)
}

// httpClient follows no redirect, which would carry the key elsewhere, and reads only so much.
var httpClient = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Transport:     bounded{},
}

type bounded struct{}

func (bounded) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(r)
	if err == nil {
		response.Body = struct {
			io.Reader
			io.Closer
		}{io.LimitReader(response.Body, limits.ModelResponse), response.Body}
	}
	return response, err
}
