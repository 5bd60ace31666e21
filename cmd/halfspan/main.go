// Command halfspan lets a supervised agent do the jobs that a site publishes, and no others.
// This package holds flags and wiring, a file for each subcommand.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"halfspan/cmd/halfspan/internal/demo"
	"halfspan/workflows/limits"
)

type commands struct {
	Demo       demoCommand       `cmd:"" help:"Play a bank transfer by an agent, with its approval and some refused attempts."`
	Serve      serveCommand      `cmd:"" help:"Run the proxy, the guardian and the console in front of an application."`
	MCP        mcpCommand        `cmd:"" name:"mcp" help:"Offer sites to an MCP client, through a supervised browser."`
	Run        runCommand        `cmd:"" help:"Do one supervised task with no agent."`
	Record     recordCommand     `cmd:"" help:"Draft a site file by doing a task once in a browser."`
	Import     importCommand     `cmd:"" help:"Draft a site file from an API's description."`
	Check      checkCommand      `cmd:"" help:"Validate a site file."`
	Schema     schemaCommand     `cmd:"" help:"Print the site file's JSON Schema, for editors."`
	Verify     verifyCommand     `cmd:"" help:"Prove a site file's workflows on staging, so that serve publishes them."`
	Review     reviewCommand     `cmd:"" help:"Try a review policy and model on labelled proposals."`
	Login      loginCommand      `cmd:"" help:"Sign in to a site once, in a window, for later sessions."`
	Doctor     doctorCommand     `cmd:"" help:"Test a deployment, with reads only."`
	Owners     ownersCommand     `cmd:"" help:"Manage the people who approve."`
	Agents     agentsCommand     `cmd:"" help:"Manage API agents and their delegations."`
	Keys       keysCommand       `cmd:"" help:"List, rotate and retire the signing keys."`
	Restored   restoredCommand   `cmd:"" help:"After a restore or a failover, mark open tasks uncertain."`
	Sessions   sessionsCommand   `cmd:"" help:"See what agents did, and stop them."`
	Audit      auditCommand      `cmd:"" help:"Export the evidence, and verify it offline."`
	Playwright playwrightCommand `cmd:"" help:"Print the adapter for an agent that brings its own Playwright browser."`
	Completion completionCommand `cmd:"" help:"Print the script that completes commands in bash, zsh or fish."`
	Version    versionCommand    `cmd:"" help:"Print the version."`

	PrintVersion kong.VersionFlag `name:"version" help:"Print the version."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A reader that leaves, as head does, must not kill the process before it has cleaned up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	parser := kong.Must(&commands{},
		kong.Name("halfspan"),
		kong.Description("Let a supervised AI agent do the jobs that a website publishes, and no others."),
		kong.ShortUsageOnError(),
		kong.Vars{"scenarios": strings.Join(demo.Scenarios(), ", "), "version": versionLine(), "keep": fmt.Sprint(limits.Keep.Hours()/24, "d")},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	kongplete.Complete(parser)
	command, err := parser.Parse(os.Args[1:])
	parser.FatalIfErrorf(err)
	parser.FatalIfErrorf(command.Run())
}
