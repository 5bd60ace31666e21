package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"

	"halfspan/cmd/halfspan/internal/server"
)

type serveCommand struct {
	Files         []string `arg:"" name:"file" help:"Site files."`
	Listen        string   `placeholder:"ADDR" help:"Address for the sites. Default: the first site's origin if that is local, else 127.0.0.1:8080."`
	ConsoleListen string   `placeholder:"ADDR" help:"Address for the console. Default: the same as --listen if a site file names the console, else a free local port."`
	Drafts        bool     `help:"Also publish workflows that halfspan verify has not passed."`
	Rollback      bool     `help:"Serve these files even if a newer revision has replaced them."`
	storage
}

func (c *serveCommand) Run(ctx context.Context) error {
	config := server.Config{Rollback: c.Rollback, Log: slog.New(slog.NewTextHandler(os.Stderr, nil))}
	var err error
	if config.Sites, err = server.Load(c.Files, c.Drafts); err != nil {
		return err
	}
	config.DatabaseURL = os.Getenv("DATABASE_URL")
	if config.Dir, err = c.dir(); err != nil {
		return err
	}
	if err := c.listen(&config); err != nil {
		return err
	}
	running, err := server.Start(ctx, config)
	if err != nil {
		return err
	}
	config.Log.Info("ready", "listen", config.Listener.Addr(), "console", config.Console)

	select {
	case <-ctx.Done():
	case err = <-running.Failed:
	}
	return errors.Join(err, running.Stop())
}

func (c *serveCommand) listen(config *server.Config) (err error) {
	if config.Console, err = server.Console(config.Sites); err != nil {
		return err
	}
	if config.Listener, err = net.Listen("tcp", cmp.Or(c.Listen, server.DefaultListen(config.Sites))); err != nil {
		return fmt.Errorf("%w: choose another address with --listen", err)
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
