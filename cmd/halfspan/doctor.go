package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"halfspan/cmd/halfspan/internal/doctor"
	"halfspan/cmd/halfspan/internal/server"
)

type doctorCommand struct {
	File string `arg:"" help:"Site file."`
	JSON bool   `help:"Print each check as a line of JSON."`
	storage
}

func (c *doctorCommand) Run(ctx context.Context) error {
	dir, err := c.dir()
	if err != nil {
		return err
	}
	var verdict error
	for _, finding := range doctor.Examine(ctx, c.File, server.Storage{Dir: dir, DatabaseURL: os.Getenv("DATABASE_URL")}) {
		if c.JSON {
			err = json.NewEncoder(os.Stdout).Encode(finding)
		} else {
			_, err = fmt.Println(finding)
		}
		if err != nil {
			return err
		}
		if finding.Status == doctor.Failed {
			verdict = errors.New("mend what failed, and run halfspan doctor again")
		}
	}
	return verdict
}
