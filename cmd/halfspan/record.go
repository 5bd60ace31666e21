package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"halfspan/supervisor/record"
)

type recordCommand struct {
	URL      string `arg:"" help:"The application's own address, at the page where the task begins. Use staging: what you do is real."`
	Out      string `default:"site.yaml" placeholder:"FILE" help:"The site file to make or add to. Default: site.yaml."`
	Workflow string `placeholder:"NAME" help:"The workflow's name. Default: that of its last write."`
}

func (c *recordCommand) Run(ctx context.Context) error {
	session, err := record.Start(ctx, record.Options{URL: c.URL, File: c.Out, Workflow: c.Workflow, Headed: true})
	if err != nil {
		return err
	}
	fmt.Println("Recording. Sign in if you need to, and do the task once. Then close the window, or press Ctrl-C here.")
	select {
	case <-session.Tab.Done():
	case <-ctx.Done():
	}
	return errors.Join(session.Save(os.Stdout), session.Close())
}
