package main

import (
	"context"
	"errors"
	"os"
	"runtime/debug"

	"halfspan/mcp"
	"halfspan/supervisor"
)

// browserFlags are shared by the commands that start a supervisor.
type browserFlags struct {
	Secrets string `type:"path" placeholder:"FILE" help:"What sign-in steps enter, as YAML: origin: {name: value}."`
	Headed  bool   `help:"Show the browser's window."`
}

func (f browserFlags) start(sites ...string) (*supervisor.Supervisor, error) {
	secrets, err := supervisor.LoadSecrets(f.Secrets)
	if err != nil {
		return nil, err
	}
	return supervisor.New(supervisor.Options{Sites: sites, Secrets: secrets, Headed: f.Headed})
}

type mcpCommand struct {
	Site      []string     `sep:"none" placeholder:"URL" help:"A site that the agent may open. Several may follow, or repeat the flag."`
	MoreSites []string     `arg:"" optional:"" name:"url" help:"Further sites."`
	Browser   browserFlags `embed:""`
}

func (c *mcpCommand) Run(ctx context.Context) (err error) {
	if len(c.Site) == 0 {
		return errors.New("name the site that the agent may open, as in --site https://bank.example")
	}
	v, err := c.Browser.start(append(c.Site, c.MoreSites...)...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, v.Close()) }()
	version := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok {
		version = build.Main.Version
	}
	return mcp.NewServer(v, version).ServeStdio(ctx, os.Stdin, os.Stdout, os.Stderr)
}
