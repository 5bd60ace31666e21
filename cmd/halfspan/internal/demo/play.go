package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/client"
	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"halfspan/cmd/halfspan/internal/server"
	"halfspan/e2e/bank"
	"halfspan/guardian/approval/softkey"
	"halfspan/guardian/protocol"
	"halfspan/mcp"
	"halfspan/supervisor"
	"halfspan/supervisor/browser"
)

// A play is scenarios being acted on a stage. After the first thing that does not go as its
// scenario says, every further move does nothing, and err tells what that was.
type play struct {
	*stage
	ctx   context.Context //nolint:containedctx // A play is one call, written as a script.
	out   io.Writer
	err   error
	agent *client.Client
	owner *softkey.Owner
	tap   server.Tap
	fault faults

	session, observation string
}

// Play acts the named scenario, or all of them, and fails unless the bank's own ledger is right.
func Play(ctx context.Context, name string, out io.Writer, log *slog.Logger) error {
	chosen := slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return name != "all" && s.name != name })
	if len(chosen) == 0 {
		return fmt.Errorf("there is no scenario %q: choose all, or one of %s", name, strings.Join(Scenarios(), ", "))
	}
	if _, err := browser.Executable(false); err != nil && name != apiScenario {
		return err
	}
	return inDir("", func(dir string) (err error) {
		p := &play{ctx: ctx, out: out}
		if p.stage, err = newStage(dir); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, p.stop()) }()
		means := "over HTTP"
		if name != apiScenario {
			// The browser starts while the database does.
			var browser *supervisor.Supervisor
			if browser, err = supervisor.New(supervisor.Options{Sites: []string{p.Site}, Secrets: p.Secrets()}); err != nil {
				return err
			}
			defer func() { err = errors.Join(err, browser.Close()) }()
			if err := p.connect(browser); err != nil {
				return err
			}
			means = "over MCP and in a real browser"
		}
		noKey := func(string) string { return "none" } // A real key in the environment stays there.
		if err := p.start(ctx, log, rigging{wire: p.tap.Wire, bank: p.fault.wrap, modelKey: noKey}); err != nil {
			return err
		}
		if err := p.enrolOwner(); err != nil {
			return err
		}
		fmt.Fprintf(out, "The staging bank is behind Halfspan at %s.\n", p.Site)
		fmt.Fprintf(out, "A script plays the agent, %s. The owner's passkey is a software one.\n", means)
		for _, s := range chosen {
			if p.act(s); p.err != nil {
				return fmt.Errorf("scenario %s: %w", s.name, errors.Join(ctx.Err(), p.err))
			}
		}
		return nil
	})
}

func (p *play) connect(browser *supervisor.Supervisor) (err error) {
	if p.agent, err = client.NewInProcessClient(mcp.NewServer(browser, "demo").MCPServer); err != nil {
		return err
	}
	if err := p.agent.Start(p.ctx); err != nil {
		return err
	}
	_, err = p.agent.Initialize(p.ctx, mcpgo.InitializeRequest{})
	return err
}

func (p *play) act(s scenario) {
	fmt.Fprintf(p.out, "\n== %s: %s\n", s.name, s.story)
	before := len(p.bank.Ledger())
	want := s.act(p)
	if p.err != nil {
		return
	}
	var booked []bank.Order
	for _, t := range p.bank.Ledger()[before:] {
		booked = append(booked, t.Order)
		p.say("ledger", "%s USD from %s to %s, %q", t.Amount, t.From, t.To, t.Memo)
	}
	if !slices.Equal(booked, want) {
		p.err = fmt.Errorf("the bank booked %v, and should have booked %v", booked, want)
		return
	}
	p.say("ledger", "%d booked, as it should be", len(booked))
}

func (p *play) say(who, format string, args ...any) {
	if p.err == nil {
		fmt.Fprintf(p.out, "%-9s %s\n", who, fmt.Sprintf(format, args...))
	}
}

// call uses a tool in the current session, and expects the status and code.
func (p *play) call(tool string, arguments map[string]any, status supervisor.Status, code protocol.Code) (result supervisor.Result) {
	if p.err != nil {
		return result
	}
	if tool != "open_site" {
		arguments["session"] = p.session
	}
	answer, err := p.agent.CallTool(p.ctx, mcpgo.CallToolRequest{Params: mcpgo.CallToolParams{Name: tool, Arguments: arguments}})
	if err != nil {
		p.err = err
		return result
	}
	structured, err := json.Marshal(answer.StructuredContent)
	if p.err = errors.Join(err, json.Unmarshal(structured, &result)); p.err != nil {
		return result
	}
	if result.Observation != nil {
		p.observation = result.Observation.ID
	}
	for _, step := range result.Results {
		if step.Status.Passed() {
			p.say("halfspan", "  step %-8s allowed, %s", step.Step, step.Status)
		}
	}
	p.verdict(string(result.Status), result.Code, result.Detail)
	if result.Status != status || result.Code != code {
		p.err = fmt.Errorf("%s should have given %s %s, and gave: %s", tool, status, code, result.Text())
	}
	return result
}

func (p *play) verdict(status string, code protocol.Code, detail string) {
	switch {
	case code != "":
		p.say("halfspan", "%s (%s): %s", strings.ToUpper(status), code, detail)
	case status != string(supervisor.OK):
		p.say("halfspan", "%s", status)
	}
}

// resend sends a copied request straight to the proxy, and expects the refusal.
func (p *play) resend(change func(server.Copy) server.Copy, code protocol.Code) {
	if p.err != nil {
		return
	}
	copies := p.tap.Copies()
	refusal, err := change(copies[len(copies)-1]).Send(p.ctx)
	if p.err = err; err == nil && (refusal == nil || refusal.Code != code) {
		p.err = fmt.Errorf("the request should have been refused as %s, and got %s", code, fmt.Sprint(refusal))
	} else if err == nil {
		p.verdict("refused", refusal.Code, refusal.Detail)
	}
}
