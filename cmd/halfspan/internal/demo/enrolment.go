package demo

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/cli/browser"

	"halfspan/cmd/halfspan/internal/server"
	"halfspan/guardian/approval"
	"halfspan/workflows/limits"
)

// Remark is what the agent should pass on while its user has no passkey. The first one opens an
// invitation in the user's own browser. None holds the invitation.
func (s *Seat) Remark(ctx context.Context) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.seeToPasskey(ctx); err != nil {
		fmt.Fprintln(s.logs, "halfspan: cannot invite you to create a passkey:", err)
	}
	if s.enrolled {
		return ""
	}
	self, err := os.Executable()
	if err != nil {
		self = "halfspan"
	}
	return fmt.Sprintf("Tell your user that approving takes a passkey, which they have yet to create. %s"+
		"They can get a link for it by running this in a terminal of their own (do not run it for them): `%s owners invite --data %s`.",
		s.enrolment, shellWord(self), shellWord(s.dir))
}

func (s *Seat) seeToPasskey(ctx context.Context) error {
	if s.enrolled {
		return nil
	}
	state, err := server.Open(ctx, server.Storage{Dir: s.dir}, s.Console, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer state.Close()
	if s.enrolled, err = state.Store.HasOwner(ctx); s.enrolled || s.enrolment != "" || err != nil {
		return err
	}
	invitation, err := approval.Invite(ctx, approval.Options{Origin: s.Console, Guardian: state.Guardian, Store: state.Store}, approval.Invitee{})
	if err != nil {
		return err
	}
	s.enrolment = "The page for that has been opened in their browser. "
	if err := openInBrowser(invitation.URL); err != nil {
		s.enrolment = "No browser could be opened, so the link is in this MCP server's log. "
		fmt.Fprintf(s.logs, "halfspan: no browser could be opened (%v). Create your passkey at %s\n", err, invitation.URL)
	}
	return nil
}

// openInBrowser takes a command that is still running after a moment for the browser itself.
func openInBrowser(link string) error {
	ended := make(chan error, 1)
	go func() {
		for _, command := range filepath.SplitList(os.Getenv("BROWSER")) {
			if words := browserCommand(command, link); words != nil && exec.Command(words[0], words[1:]...).Run() == nil {
				ended <- nil
				return
			}
		}
		browser.Stdout, browser.Stderr = nil, nil // Stdout is MCP's, and a browser outlives this server.
		ended <- browser.OpenURL(link)
	}()
	select {
	case err := <-ended:
		return err
	case <-time.After(limits.DemoOpener):
		return nil
	}
}

// browserCommand reads an entry of $BROWSER: a program, or a command line with %s for the link or without.
func browserCommand(command, link string) []string {
	if _, err := exec.LookPath(command); err == nil {
		return []string{command, link}
	}
	words := strings.Fields(strings.ReplaceAll(command, "%s", link))
	if len(words) == 0 {
		return nil
	}
	if !strings.Contains(command, "%s") {
		return append(words, link)
	}
	return words
}

func shellWord(text string) string {
	if !strings.ContainsAny(text, " \t'\"\\$`&|;<>()*?[]#~!{}") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
