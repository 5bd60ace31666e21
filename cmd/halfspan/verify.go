package main

import (
	"context"
	"errors"
	"os"

	"halfspan/cmd/halfspan/internal/verify"
	"halfspan/supervisor"
)

type verifyCommand struct {
	File     string       `arg:"" help:"The site file."`
	Upstream string       `placeholder:"URL" help:"The staging application. Required, because the workflows really write."`
	Workflow []string     `placeholder:"NAME" help:"Verify only these workflows."`
	Origin   string       `placeholder:"URL" help:"A local address for the proxy, for an application that must know it. Default: the file's origin if that is local and free."`
	Keys     string       `type:"existingfile" placeholder:"FILE" help:"A key file whose signatures the staging application's company check accepts. Default: throwaway keys."`
	Browser  browserFlags `embed:""`
}

func (c *verifyCommand) Run(ctx context.Context) error {
	if c.Upstream == "" {
		return errors.New("verify really writes, so it never assumes an address: name the staging application with --upstream URL")
	}
	secrets, err := supervisor.LoadSecrets(c.Browser.Secrets)
	if err != nil {
		return err
	}
	return verify.Run(ctx, verify.Options{
		File: c.File, Upstream: c.Upstream, Origin: c.Origin, KeyFile: c.Keys, Workflows: c.Workflow,
		Secrets: secrets, Headed: c.Browser.Headed, Out: os.Stdout,
	})
}
