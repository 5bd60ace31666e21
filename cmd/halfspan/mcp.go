package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"halfspan/cmd/halfspan/internal/demo"
	"halfspan/mcp"
	"halfspan/supervisor"
	"halfspan/workflows/limits"
)

// browserFlags are shared by the commands that start a supervisor.
type browserFlags struct {
	Secrets string     `type:"path" placeholder:"FILE" help:"What sign-in steps enter, as YAML: origin: {name: value}."`
	Headed  bool       `help:"Show the browser's window."`
	Kept    loginFlags `embed:""`
}

func (f browserFlags) start(sites ...string) (*supervisor.Supervisor, error) {
	secrets, err := supervisor.LoadSecrets(f.Secrets)
	if err != nil {
		return nil, err
	}
	return supervisor.New(supervisor.Options{Sites: sites, Secrets: secrets, Logins: f.Kept.folder(), Headed: f.Headed})
}

type mcpCommand struct {
	Site      []string     `sep:"none" placeholder:"URL" help:"A site that the agent may open. Several may follow, or repeat the flag."`
	MoreSites []string     `arg:"" optional:"" name:"url" help:"Further sites."`
	Demo      bool         `help:"Offer a staging bank on this machine, in place of --site."`
	Data      string       `type:"path" placeholder:"DIR" help:"With --demo: keep the passkey and the records here. Default: halfspan/demo in your configuration folder."`
	Browser   browserFlags `embed:""`
	Web       httpFlags    `embed:""`
}

func (c *mcpCommand) Run(ctx context.Context) error {
	switch sites := slices.Concat(c.Site, c.MoreSites); {
	case c.Demo && (len(sites) > 0 || c.Browser.Secrets != ""):
		return errors.New("--demo brings its own site and secrets: leave out --site and --secrets")
	case c.Demo:
		return c.serveDemo(ctx)
	case c.Data != "":
		return errors.New("--data goes with --demo")
	case len(c.Site) == 0:
		return errors.New("name the site that the agent may open, as in --site https://bank.example, or try --demo")
	default:
		v, err := c.Browser.start(sites...)
		if err != nil {
			return err
		}
		return c.serve(ctx, v, nil)
	}
}

func (c *mcpCommand) serveDemo(ctx context.Context) (err error) {
	if c.Data == "" {
		config, err := storage{}.dir()
		if err != nil {
			return err
		}
		c.Data = filepath.Join(config, "demo")
	}
	seat, err := demo.Join(ctx, c.Data, os.Stderr)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, seat.Leave()) }()
	v, err := supervisor.New(supervisor.Options{Sites: []string{seat.Site}, Secrets: seat.Secrets(), Headed: c.Browser.Headed})
	if err != nil {
		return err
	}
	return c.serve(ctx, v, seat)
}

// serve closes v when it is done.
func (c *mcpCommand) serve(ctx context.Context, v *supervisor.Supervisor, host mcp.Host) (err error) {
	defer func() { err = errors.Join(err, v.Close()) }()
	server := mcp.NewServer(v, version())
	server.Host = host
	if c.Web.HTTP != "" {
		return c.Web.serve(ctx, server)
	}
	return server.ServeStdio(ctx, os.Stdin, os.Stdout, os.Stderr)
}

type httpFlags struct {
	HTTP      string   `name:"http" placeholder:"ADDR" help:"Serve streamable HTTP at /mcp on HOST:PORT instead of stdio. With no host, on 127.0.0.1."`
	TokenFile string   `type:"path" placeholder:"FILE" help:"The bearer token for --http. By default HALFSPAN_MCP_TOKEN, or else a new one, printed to stderr."`
	AllowHost []string `placeholder:"NAME" help:"A host name that clients reach --http by."`
}

func (f httpFlags) serve(ctx context.Context, server *mcp.Server) error {
	host, port, err := net.SplitHostPort(f.HTTP)
	if err != nil {
		return errors.New("give --http a host and a port, as in --http 127.0.0.1:8931")
	}
	host = cmp.Or(host, "127.0.0.1")
	token, err := f.token()
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, port))
	if err != nil {
		return fmt.Errorf("cannot serve --http: %w; choose another address", err)
	}
	if token == "" {
		token = rand.Text()
		fmt.Fprintln(os.Stderr, "Bearer token:", token)
	}
	fmt.Fprintf(os.Stderr, "MCP is served at http://%s%s\n", listener.Addr(), mcp.Path)
	return server.ServeStreamable(ctx, listener, mcp.Access{Token: token, Hosts: append(f.AllowHost, host)}, os.Stderr)
}

var tokenForm = regexp.MustCompile(`^[!-~]+$`)

// token is empty if none was given.
func (f httpFlags) token() (string, error) {
	source, token := "HALFSPAN_MCP_TOKEN", os.Getenv("HALFSPAN_MCP_TOKEN")
	if f.TokenFile != "" {
		file, err := os.Open(f.TokenFile)
		if err != nil {
			return "", fmt.Errorf("cannot read the token: %w", err)
		}
		defer file.Close()
		text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), limits.TokenFile+1))
		if err != nil {
			return "", fmt.Errorf("cannot read the token: %w", err)
		}
		source, token = f.TokenFile, string(text)
	} else if token == "" {
		return "", nil
	}
	if len(token) > limits.TokenFile || !tokenForm.MatchString(strings.TrimSpace(token)) {
		return "", fmt.Errorf("%s must hold only the token: one word of ASCII, up to %d bytes", source, limits.TokenFile)
	}
	return strings.TrimSpace(token), nil
}
