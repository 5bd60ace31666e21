package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"halfspan/supervisor"
)

// loginFlags are shared by the commands that write or use kept sign-ins.
type loginFlags struct {
	Logins string `env:"HALFSPAN_LOGINS" placeholder:"DIR" help:"Where halfspan login keeps sign-ins. By default, halfspan/logins in your configuration folder."`
}

// folder is empty for a user who has no configuration folder, and so no sign-ins.
func (f loginFlags) folder() supervisor.Logins {
	if config, err := os.UserConfigDir(); f.Logins == "" && err == nil {
		return supervisor.Logins(filepath.Join(config, "halfspan", "logins"))
	}
	return supervisor.Logins(f.Logins)
}

type loginCommand struct {
	URL  string     `arg:"" help:"The site's address, or that of its sign-in page."`
	Kept loginFlags `embed:""`
}

func (c *loginCommand) Run(ctx context.Context) (err error) {
	if c.Kept.folder() == "" {
		return errors.New("this user has no configuration folder: name one for sign-ins with --logins")
	}
	v, err := supervisor.New(supervisor.Options{Sites: []string{c.URL}, Logins: c.Kept.folder(), Headed: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, v.Close()) }()
	entered := make(chan struct{})
	go func() {
		// The end of stdin is no Enter: there may be no terminal.
		if _, err := bufio.NewReader(os.Stdin).ReadString('\n'); err == nil {
			close(entered)
		}
	}()
	file, err := v.Login(ctx, c.URL, supervisor.Visit{Finished: entered, Say: func(line string) { fmt.Fprintln(os.Stderr, line) }})
	if err == nil {
		fmt.Printf("The sign-in is kept in %s. halfspan mcp and halfspan run will use it.\n", file)
	}
	return err
}
