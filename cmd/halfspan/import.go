package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"halfspan/cmd/halfspan/internal/openapi"
)

type importCommand struct {
	OpenAPI importOpenAPICommand `cmd:"" name:"openapi" help:"Draft a site file from an OpenAPI 3 or Swagger 2 description."`
}

type importOpenAPICommand struct {
	File      string   `arg:"" help:"The description, in JSON or YAML."`
	Operation []string `placeholder:"ID" sep:"none" help:"Draft only this operation. Repeat it for more. Default: all."`
	Out       string   `placeholder:"FILE" help:"A new file to write. Default: standard output."`
	Origin    string   `placeholder:"URL" help:"The address that agents call. Default: the description's server."`
	Upstream  string   `placeholder:"URL" help:"The application's own address."`
}

func (c *importOpenAPICommand) Run() error {
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	draft, err := openapi.Import(file, openapi.Options{Operations: c.Operation, Origin: c.Origin, Upstream: c.Upstream})
	for _, note := range draft.Notes {
		fmt.Fprintln(os.Stderr, note)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	if err := c.write(draft.YAML); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Drafted %d of %d operations. Read each one's returns and bounds before you serve it.\n", draft.Drafted, draft.Drafted+draft.LeftOut)
	return nil
}

func (c *importOpenAPICommand) write(draft []byte) error {
	if c.Out == "" {
		_, err := os.Stdout.Write(draft)
		return err
	}
	file, err := os.OpenFile(c.Out, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644) //nolint:gosec // A site file holds no secret, and the server's user reads it.
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and is left as it is; give --out a new name", c.Out)
	} else if err != nil {
		return err
	}
	_, err = file.Write(draft)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(c.Out))
	}
	return nil
}
