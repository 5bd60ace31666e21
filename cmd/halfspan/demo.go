package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"halfspan/cmd/halfspan/internal/demo"
	"halfspan/e2e/bank"
)

type demoCommand struct {
	Scenario string `placeholder:"NAME" xor:"mode" help:"What to play: ${scenarios}, or all. Default: transfer."`
	Serve    bool   `xor:"mode" help:"Leave the bank and Halfspan running, for a real MCP client and a real passkey."`
	Data     string `type:"path" placeholder:"DIR" help:"With --serve: keep the ports, passkeys and records in this folder."`
	JSON     bool   `help:"With --serve: print one line of JSON when ready."`
	// Shared is how mcp --demo starts the bank.
	Shared bool `xor:"mode" hidden:""`
}

func (c *demoCommand) Run(ctx context.Context) error {
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	switch {
	case c.Shared && c.Data != "":
		return demo.ServeShared(ctx, c.Data, log, os.Stdout)
	case c.Serve:
		return demo.Serve(ctx, c.Data, log, c.announce)
	case c.JSON || c.Data != "":
		return errors.New("--json and --data go with --serve")
	}
	return demo.Play(ctx, cmp.Or(c.Scenario, "transfer"), os.Stdout, log)
}

func (c *demoCommand) announce(ready demo.Ready) error {
	if c.JSON {
		return json.NewEncoder(os.Stdout).Encode(ready)
	}
	config, err := json.MarshalIndent(map[string]any{"mcpServers": map[string]demo.MCPServer{"halfspan": ready.MCP}}, "", "  ")
	fmt.Printf(`The staging bank is at %s (user %s, password %s).

1. Create your passkey: %s
2. Give your MCP client this configuration:

%s

3. Ask the agent: "Move 25 dollars from checking to savings."

Approvals wait at %s. Press Ctrl-C to stop.
`, ready.Site, bank.User, bank.Password, ready.Invite, config, ready.Console)
	return err
}
