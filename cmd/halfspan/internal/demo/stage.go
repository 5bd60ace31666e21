// Package demo puts Halfspan in front of the staging bank, and plays an agent and an owner. It
// uses the same tools, proxy and checks as any site.
package demo

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"halfspan/cmd/halfspan/internal/server"
	"halfspan/e2e/bank"
	"halfspan/guardian/permit"
	"halfspan/supervisor"
	"halfspan/workflows"
	"halfspan/workflows/limits"
)

// Addresses are the stage's three origins.
type Addresses struct {
	Site     string `json:"site"`
	Console  string `json:"console"`
	Upstream string `json:"upstream"`
}

const addressesFile = "demo.json"

func lastAddresses(dir string) (last Addresses) {
	if data, err := os.ReadFile(filepath.Join(dir, addressesFile)); err == nil {
		_ = json.Unmarshal(data, &last) // A damaged file only costs its ports.
	}
	return last
}

// Secrets sign the first customer in.
func (a Addresses) Secrets() supervisor.Secrets {
	return supervisor.Secrets{a.Site: {"user": bank.User, "password": bank.Password}}
}

// A stage is the bank with Halfspan in front of it.
type stage struct {
	Addresses
	dir                     string
	site, console, upstream net.Listener

	bank     *bank.Bank
	bankHTTP *http.Server
	halfspan *server.Server
}

// newStage takes the ports that dir remembers, or free ones.
func newStage(dir string) (s *stage, err error) {
	s = &stage{dir: dir, Addresses: lastAddresses(dir)}
	listen := func(origin *string, host string) net.Listener {
		last, _ := url.Parse(*origin)
		var listener net.Listener
		if last != nil && last.Port() != "" {
			listener, _ = net.Listen("tcp", "127.0.0.1:"+last.Port())
		}
		if listener == nil && err == nil {
			listener, err = net.Listen("tcp", "127.0.0.1:0")
		}
		if err == nil {
			*origin = fmt.Sprintf("http://%s:%d", host, listener.Addr().(*net.TCPAddr).Port)
		}
		return listener
	}
	s.site, s.console, s.upstream = listen(&s.Site, "127.0.0.1"), listen(&s.Console, "localhost"), listen(&s.Upstream, "127.0.0.1")
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(s.Addresses)
	return s, errors.Join(err, os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, addressesFile), data, 0o600))
}

// A rigging lets a scenario interfere on either side of the proxy.
type rigging struct {
	wire, bank func(http.Handler) http.Handler
	modelKey   func(provider string) string
}

func (s *stage) start(ctx context.Context, log *slog.Logger, rig rigging) error {
	site, err := s.siteFile(bank.SiteFileWithAPI())
	if err != nil {
		return err
	}
	keys, err := permit.LoadKeys(server.KeyFile(s.dir))
	if err != nil {
		return err
	}
	console, err := url.Parse(s.Console)
	if err != nil {
		return err
	}

	serviceKey := rand.Text()
	if err := os.Setenv(bank.ServiceKeyVariable, serviceKey); err != nil {
		return err
	}
	s.bank = bank.New(bank.Options{CheckKey: keys.PublicKeys()[0].Key, ServiceKey: serviceKey})
	s.bankHTTP = &http.Server{Handler: s.bank, ReadHeaderTimeout: limits.ReadHeader}
	if rig.bank != nil {
		s.bankHTTP.Handler = rig.bank(s.bank)
	}
	go s.bankHTTP.Serve(s.upstream) //nolint:errcheck // It ends when stop closes it.

	s.halfspan, err = server.Start(ctx, server.Config{
		Storage: server.Storage{Dir: s.dir, ModelKey: rig.modelKey}, Sites: []server.SiteFile{site}, Rollback: true,
		Listener: s.site, ConsoleListener: s.console, Console: console, Log: log, Wire: rig.wire,
	})
	return err
}

func (s *stage) siteFile(text []byte) (server.SiteFile, error) {
	const name = "the bank's site file"
	site, err := workflows.Parse(name, text, workflows.Options{Origin: s.Site, Upstream: s.Upstream})
	if err != nil {
		return server.SiteFile{}, err
	}
	return server.Drafts(name, site), nil
}

func (s *stage) stop() (err error) {
	if s.halfspan != nil {
		err = s.halfspan.Stop()
	}
	if s.bankHTTP != nil {
		err = errors.Join(err, s.bankHTTP.Close())
	}
	return err
}

func (s *stage) wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case err := <-s.halfspan.Failed:
		return err
	}
}

// inDir calls do with dir, or if that is empty with a folder that is then removed.
func inDir(dir string, do func(dir string) error) error {
	if dir != "" {
		return do(dir)
	}
	dir, err := os.MkdirTemp("", "halfspan-demo-")
	if err != nil {
		return err
	}
	return errors.Join(do(dir), os.RemoveAll(dir))
}
