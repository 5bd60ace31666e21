package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"halfspan/cmd/halfspan/internal/server"
	"halfspan/workflows/limits"
)

type serveCommand struct {
	Files         []string `arg:"" name:"file" help:"Site files."`
	Listen        string   `placeholder:"ADDR" help:"Address for the sites. Default: the first site's origin if that is local, else its port on every interface with TLS, else 127.0.0.1:8080."`
	ConsoleListen string   `placeholder:"ADDR" help:"Address for the console. Default: the same as --listen if a site file names the console, else a free local port."`
	Drafts        bool     `help:"Also publish workflows that halfspan verify has not passed."`
	Rollback      bool     `help:"Serve these files even if a newer revision has replaced them."`
	TLSCert       string   `name:"tls-cert" type:"path" placeholder:"FILE" and:"tls" xor:"certificate" help:"PEM certificate chain for the sites and the console. Reloaded when it changes."`
	TLSKey        string   `name:"tls-key" type:"path" placeholder:"FILE" and:"tls" help:"PEM key of --tls-cert."`
	ACME          string   `name:"acme" placeholder:"EMAIL" xor:"certificate" help:"Get certificates by ACME, accepting the authority's terms, with this contact address."`
	ACMEDirectory string   `name:"acme-directory" placeholder:"URL" default:"https://acme-v02.api.letsencrypt.org/directory" help:"The ACME authority. Default: Let's Encrypt."`

	Keep          retention  `default:"${keep}" placeholder:"DAYS" help:"How long to keep a session and its evidence after it ends. Default: ${keep}."`
	MetricsListen string     `placeholder:"ADDR" help:"Address for Prometheus metrics, at /metrics. It has no sign-in, so keep it private. Default: none."`
	LogFormat     string     `enum:"text,json" default:"text" help:"text or json."`
	LogLevel      slog.Level `default:"info" placeholder:"LEVEL" help:"debug, info, warn or error."`
	storage
}

func (c *serveCommand) Run(ctx context.Context) error {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(limits.GCPercent)
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)

	config := server.Config{Rollback: c.Rollback, Log: c.logger()}
	var err error
	if config.Sites, err = server.Load(c.Files, c.Drafts); err != nil {
		return err
	}
	config.DatabaseURL = os.Getenv("DATABASE_URL")
	if config.Dir, err = c.dir(); err != nil {
		return err
	}
	if config.Console, err = server.Console(config.Sites); err != nil {
		return err
	}
	if config.TLS, err = c.tls(config); err != nil {
		return err
	}
	if err := c.listen(&config); err != nil {
		return err
	}
	running, err := server.Start(ctx, config)
	if err != nil {
		return err
	}
	config.Log.Info("ready", "listen", config.Listener.Addr().String(), "console", config.Console.String())

	ctx, stopFollowing := context.WithCancel(ctx)
	var following sync.WaitGroup
	following.Go(func() { running.Follow(ctx, config, c.Drafts, hangups) })
	following.Go(func() { running.Guardian.KeepPruning(ctx, time.Duration(c.Keep)) })
	select {
	case <-ctx.Done():
	case err = <-running.Failed:
	}
	patience, release := signal.NotifyContext(context.WithoutCancel(ctx), os.Interrupt, syscall.SIGTERM)
	defer release()
	config.Log.Info("stopping once the requests under way have finished; signal again to cut them short")
	stopFollowing()
	following.Wait()
	return errors.Join(err, running.StopBy(patience))
}

func (c *serveCommand) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(printableLines{os.Stderr}, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}

func (c *serveCommand) tls(config server.Config) (*server.TLS, error) {
	if c.TLSCert == "" && c.ACME == "" {
		return nil, nil
	}
	for _, file := range config.Sites {
		if file.Site.Origin.Scheme != "https" {
			return nil, fmt.Errorf("%s has the origin %s: make it https to serve it with TLS", file.Path, file.Site.Origin)
		}
	}
	if c.ACME != "" {
		return server.TLSByACME(config, c.ACME, c.ACMEDirectory)
	}
	return server.TLSFromFiles(c.TLSCert, c.TLSKey)
}

func (c *serveCommand) listen(config *server.Config) (err error) {
	if config.Listener, err = net.Listen("tcp", cmp.Or(c.Listen, server.DefaultListen(config.Sites, config.TLS != nil))); err != nil {
		return fmt.Errorf("%w: choose another address with --listen", err)
	}
	if c.MetricsListen != "" {
		if config.MetricsListener, err = net.Listen("tcp", c.MetricsListen); err != nil {
			return fmt.Errorf("%w: choose another address with --metrics-listen", err)
		}
	}
	if config.Console != nil && c.ConsoleListen == "" && !server.OwnsLocalPort(config.Console, config.Listener) {
		return nil
	}
	address := "127.0.0.1:0"
	if config.Console != nil {
		address = net.JoinHostPort("127.0.0.1", config.Console.Port())
	}
	if config.ConsoleListener, err = net.Listen("tcp", cmp.Or(c.ConsoleListen, address)); err != nil {
		return fmt.Errorf("%w: choose another address with --console-listen", err)
	}
	if config.Console == nil {
		config.Console, err = server.LocalConsole(config.Sites, config.ConsoleListener)
	}
	return err
}

// retention is the value of --keep.
type retention time.Duration

func (r *retention) UnmarshalText(text []byte) error {
	value := strings.ToLower(strings.TrimSpace(string(text)))
	keep, _ := time.ParseDuration(value) // What is no duration stays zero.
	if days, err := strconv.Atoi(strings.TrimSpace(strings.TrimSuffix(strings.TrimSuffix(value, "days"), "d"))); err == nil && days > 0 && days <= limits.KeepMostDays {
		keep = time.Duration(days) * 24 * time.Hour
	}
	if keep < limits.KeepLeast {
		return fmt.Errorf("give from 1 to %d days, such as 400d", limits.KeepMostDays)
	}
	*r = retention(keep)
	return nil
}
