package main

import (
	"embed"
	"os"
)

// The scripts hold no command or flag. They run halfspan with COMP_LINE set, and kongplete answers.
//
//go:embed completions
var completions embed.FS

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (c *completionCommand) Run() error {
	script, err := completions.ReadFile("completions/halfspan." + c.Shell)
	if err == nil {
		_, err = os.Stdout.Write(script)
	}
	return err
}
