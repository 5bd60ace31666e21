package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"halfspan/proxy"
	"halfspan/proxy/lockfile"
	"halfspan/workflows"
)

type checkCommand struct {
	Files []string `arg:"" name:"file" help:"Site files."`
}

func (c *checkCommand) Run(context.Context) error {
	faulty := 0
	for _, path := range c.Files {
		if err := check(path); err != nil {
			fmt.Fprintln(os.Stderr, err) // Bare, so that editors can jump to each position.
			faulty++
		}
	}
	if faulty > 0 {
		return errors.New("mend the faults above, and check again")
	}
	return nil
}

func check(path string) error {
	site, err := proxy.ReadSite(path, workflows.Options{})
	if err != nil {
		return err
	}
	lock, err := lockfile.Read(path)
	if err != nil {
		return err
	}
	fmt.Printf("%s is valid: %s at %s. Routes: %d. Listed requests: %d. Workflows: %d.\n",
		path, site.Name, site.Origin, len(site.Routes), len(site.Operations), len(site.Workflows))
	for _, workflow := range site.Workflows {
		standing := "verified"
		if !lock.Has(workflow) {
			standing = "a draft until halfspan verify passes it"
		}
		fmt.Printf("  %s (revision %.12s) is %s\n", workflow.Name, workflow.Revision, standing)
	}
	return nil
}
