package demo

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
)

// Ready tells a person or a script how to use the running demo.
type Ready struct {
	Addresses
	// Invite is the owner's one-time enrolment link.
	Invite string    `json:"invite"`
	MCP    MCPServer `json:"mcp"`
}

// An MCPServer is an entry in an MCP client's configuration.
type MCPServer struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
}

// Serve runs the bank and Halfspan until ctx ends. With no dir, nothing is kept.
func Serve(ctx context.Context, dir string, log *slog.Logger, ready func(Ready) error) error {
	return inDir(dir, func(dir string) (err error) {
		s, err := newStage(dir)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, s.stop()) }()
		if err := s.start(ctx, log, rigging{}); err != nil {
			return err
		}
		r := Ready{Addresses: s.Addresses}
		if r.MCP, err = s.mcpServer(); err != nil {
			return err
		}
		if r.Invite, err = s.invite(ctx); err != nil {
			return err
		}
		if err := ready(r); err != nil {
			return err
		}
		return s.wait(ctx)
	})
}

func (s *stage) mcpServer() (MCPServer, error) {
	path := filepath.Join(s.dir, "secrets.yaml")
	secrets, err := json.MarshalIndent(s.Secrets(), "", "  ") // JSON is YAML.
	if err != nil {
		return MCPServer{}, err
	}
	command, err := os.Executable()
	return MCPServer{command, []string{"mcp", "--site", s.Site, "--secrets", path}, map[string]string{}},
		errors.Join(err, os.WriteFile(path, secrets, 0o600))
}
