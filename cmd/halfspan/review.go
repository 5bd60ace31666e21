package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"halfspan/cmd/halfspan/internal/trial"
	"halfspan/guardian/review"
	"halfspan/proxy"
	"halfspan/workflows"
)

type reviewCommand struct {
	Test reviewTestCommand `cmd:"" help:"Try a site file's policy and model on labelled proposals."`
}

type reviewTestCommand struct {
	File    string        `arg:"" help:"The site file, with a review block."`
	Cases   string        `arg:"" help:"A YAML or JSON list of labelled proposals."`
	JSON    bool          `help:"Print the figures and every answer as JSON."`
	BaseURL string        `placeholder:"URL" help:"Ask this server, and not the site file's."`
	Model   string        `placeholder:"NAME" help:"Ask this model, and not the site file's."`
	Timeout time.Duration `placeholder:"D" help:"How long the model has for each case, such as 60s. Default: as in the site file."`
}

func (c *reviewTestCommand) Run(ctx context.Context) error {
	site, err := proxy.ReadSite(c.File, workflows.Options{})
	if err != nil {
		return err
	}
	if site.Review == nil {
		return fmt.Errorf("%s has no review block: add one with a provider, a model and a policy", c.File)
	}
	if c.Timeout < 0 {
		return fmt.Errorf("--timeout is %s: give a time such as 60s", c.Timeout)
	}
	cases, err := trial.Read(c.Cases, site)
	if err != nil {
		return err
	}
	settings := *site.Review
	settings.BaseURL = cmp.Or(strings.TrimSuffix(c.BaseURL, "/"), settings.BaseURL)
	settings.Model, settings.Timeout = cmp.Or(c.Model, settings.Model), cmp.Or(c.Timeout, settings.Timeout)
	panel, err := review.New(&settings)
	if err != nil {
		return err
	}

	progress := io.Discard
	if isTerminal(os.Stderr) {
		progress = os.Stderr
	}
	report := trial.Run(ctx, panel, cases, progress)
	if c.JSON {
		err = printJSON(report)
	} else {
		_, err = fmt.Print(report)
	}
	return cmp.Or(err, report.Incomplete())
}
