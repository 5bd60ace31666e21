package main

import (
	"context"
	"os"

	"halfspan/workflows"
)

type schemaCommand struct{}

func (schemaCommand) Run(context.Context) error {
	_, err := os.Stdout.Write(workflows.Schema())
	return err
}
