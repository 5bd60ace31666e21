package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"

	"halfspan/cmd/halfspan/internal/server"
	"halfspan/guardian/approval"
	"halfspan/guardian/approval/softkey"
	"halfspan/supervisor"
	"halfspan/workflows"
)

// staging is a throwaway guardian and database in front of the staging application.
type staging struct {
	Options
	dir      string
	site     *workflows.Site
	prober   prober
	halfspan *server.Server
	browser  *supervisor.Supervisor
	owner    *softkey.Owner
}

// startStaging returns something to stop even with an error.
func startStaging(ctx context.Context, file *workflows.Site, o Options) (s *staging, err error) {
	s = &staging{Options: o, owner: softkey.New()}
	listener, origin, err := listen(file, o.Origin)
	if err != nil {
		return s, err
	}
	loaded, err := workflows.Parse(o.File, file.Source, workflows.Options{Origin: origin, Upstream: o.Upstream})
	if err != nil {
		return s, err
	}
	// What is proved is the workflows, under enforcement, whatever stands around them in production.
	s.site = new(*loaded)
	s.site.Enforce, s.site.Edge, s.site.SignedAgents, s.site.Review, s.site.Notify = true, nil, nil, nil, nil
	s.site.ReceiptsSecretEnv, s.site.Traffic = "", nil
	s.prober.site = s.site
	if err := reachable(ctx, s.site.Upstream); err != nil {
		return s, err
	}

	own := s.Secrets[s.site.Upstream.String()]
	for _, other := range []string{origin, file.Origin.String()} {
		if own == nil {
			own = s.Secrets[other]
		}
	}
	s.browser, err = supervisor.New(supervisor.Options{Sites: []string{origin}, Secrets: supervisor.Secrets{origin: own}, Headed: o.Headed})
	if err != nil {
		return s, err
	}
	return s, s.serve(ctx, listener)
}

func (s *staging) serve(ctx context.Context, listener net.Listener) (err error) {
	if s.dir, err = os.MkdirTemp("", "halfspan-verify-"); err != nil {
		return err
	}
	if s.KeyFile != "" {
		keys, err := os.ReadFile(s.KeyFile)
		if err := errors.Join(err, os.WriteFile(server.KeyFile(s.dir), keys, 0o600)); err != nil {
			return err
		}
	}
	config := server.Config{
		Storage: server.Storage{Dir: s.dir}, Sites: []server.SiteFile{server.Drafts(s.File, s.site)}, Listener: listener, Wire: s.prober.wire,
		Log: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	if config.ConsoleListener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return err
	}
	if config.Console, err = server.LocalConsole(config.Sites, config.ConsoleListener); err != nil {
		return err
	}
	if s.halfspan, err = server.Start(ctx, config); err != nil {
		return err
	}
	console := approval.Options{Origin: config.Console.String(), Guardian: s.halfspan.Guardian, Store: s.halfspan.Store}
	invitation, err := approval.Invite(ctx, console, approval.Invitee{})
	if err != nil {
		return err
	}
	return s.owner.Enrol(ctx, invitation.URL)
}

func (s *staging) stop() (err error) {
	if s.browser != nil {
		err = s.browser.Close()
	}
	if s.halfspan != nil {
		err = errors.Join(err, s.halfspan.Stop())
	}
	return errors.Join(err, os.RemoveAll(s.dir))
}

// listen prefers the file's own origin, since some applications write it into their pages.
func listen(file *workflows.Site, asked string) (listener net.Listener, origin string, err error) {
	address, err := url.Parse(cmp.Or(asked, file.Origin.String()))
	if err == nil && (address.Scheme != "http" || address.Hostname() != "127.0.0.1" || address.Port() == "") {
		err = errors.New("it must be like http://127.0.0.1:8080")
	}
	if err == nil {
		listener, err = net.Listen("tcp", address.Host)
	}
	if err != nil && asked != "" {
		return nil, "", fmt.Errorf("--origin: %w", err)
	} else if err != nil {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, "", err
	}
	return listener, "http://" + listener.Addr().String(), nil
}

func reachable(ctx context.Context, upstream *url.URL) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(upstream.Hostname(), cmp.Or(upstream.Port(), upstream.Scheme)))
	if err != nil {
		return fmt.Errorf("cannot reach the staging application; start it, or correct --upstream: %w", err)
	}
	return conn.Close()
}
