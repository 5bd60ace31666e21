package manual_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
	"halfspan/guardian/approval/softkey"
	"halfspan/guardian/consent"
)

// A reader follows one page in an empty folder: types its commands, and opens the links that they print.
type reader struct {
	t    *testing.T
	page page
	dir  string
	env  []string
	// placeholders are pairs of what the page says and what this reader has instead.
	placeholders []string
	// left are the commands that are still to be typed.
	left       []string
	transcript strings.Builder
	// main takes most commands, and server is the latest that keeps running.
	main, server *terminal
	owner        *softkey.Owner
}

func newReader(t *testing.T, name string) *reader {
	r := &reader{t: t, page: readPage(t, name), dir: t.TempDir(), owner: softkey.New()}
	r.left = slices.DeleteFunc(r.page.commands(t), func(command string) bool { return exempt(r.page, command) >= 0 })
	r.env = append(os.Environ(), "PATH="+filepath.Dir(rig.Binary(t))+":"+os.Getenv("PATH"), "BROWSER=true",
		"DATABASE_URL=", "HALFSPAN_DATA="+filepath.Join(r.dir, "data"), "HALFSPAN_LOGINS="+filepath.Join(r.dir, "logins"))
	return r
}

func (r *reader) has(placeholders ...string) {
	r.placeholders = append(placeholders, r.placeholders...)
}

func (r *reader) fill(text string) string {
	return strings.NewReplacer(r.placeholders...).Replace(text)
}

func (r *reader) write(name, text string) {
	rig.Must(r.t, os.WriteFile(filepath.Join(r.dir, name), []byte(r.fill(text)), 0o600))
}

// follow types the commands that are left.
func (r *reader) follow() {
	for len(r.left) > 0 {
		r.next()
	}
}

// followUpTo stops before the command that has the phrase in it.
func (r *reader) followUpTo(phrase string) {
	for len(r.left) > 0 && !strings.Contains(r.left[0], phrase) {
		r.next()
	}
	if len(r.left) == 0 {
		r.t.Fatalf("no command has %q", phrase)
	}
}

func (r *reader) next() {
	command := r.left[0]
	r.left = r.left[1:]
	r.run(command)
}

var address = regexp.MustCompile(`\b(?:https?|postgres)://([\w.-]+)`)

func (r *reader) run(command string) {
	command = r.fill(command)
	r.t.Log("$", command)
	for _, found := range address.FindAllStringSubmatch(command, -1) {
		if found[1] != "127.0.0.1" && found[1] != "localhost" {
			r.t.Fatalf("%s is not on this machine: give it a placeholder", found[0])
		}
	}
	switch {
	case strings.Contains(command, "halfspan serve "):
		r.keepRunning(command, "ready")
	case strings.Contains(command, "halfspan demo --serve"):
		r.keepRunning(command, "Ctrl-C")
	case strings.Contains(command, "halfspan mcp ") && strings.Contains(command, "--http"):
		r.keepRunning(command, "MCP is served")
	case strings.Contains(command, "halfspan mcp "):
		r.connect(command)
	default:
		if r.main == nil {
			r.main = openTerminal(r.t, r.shell())
		}
		r.main.enter(command+"\necho end-of-command", "end-of-command", r.read)
	}
}

func (r *reader) shell(arguments ...string) *exec.Cmd {
	shell := exec.Command("bash", append([]string{"-eo", "pipefail"}, arguments...)...)
	shell.Dir, shell.Env = r.dir, r.env
	return shell
}

func (r *reader) keepRunning(command, ready string) {
	r.server = openTerminal(r.t, r.shell())
	r.server.enter("exec env "+command, ready, r.read)
}

// connect is an MCP client that starts the server and opens its site.
func (r *reader) connect(command string) {
	agent, err := client.NewStdioMCPClientWithOptions("bash", nil, nil,
		transport.WithCommandFunc(func(context.Context, string, []string, []string) (*exec.Cmd, error) {
			return r.shell("-c", "exec env "+command), nil
		}))
	rig.Must(r.t, err)
	r.t.Cleanup(func() { rig.Must(r.t, agent.Close()) })
	_, err = agent.Initialize(r.t.Context(), mcpgo.InitializeRequest{})
	rig.Must(r.t, err)
	opened, err := agent.CallTool(r.t.Context(), mcpgo.CallToolRequest{Params: mcpgo.CallToolParams{Name: "open_site", Arguments: map[string]any{}}})
	rig.Must(r.t, err)
	if result, _ := opened.StructuredContent.(map[string]any); result["status"] != "ok" || result["site"] != "Staging Bank" {
		r.t.Fatalf("open_site gave %v", opened)
	}
	r.read("connected: " + command)
}

var (
	invitationLink = regexp.MustCompile(`http://\S+/invite/\w+`)
	approvalLink   = regexp.MustCompile(`http://\S+/approvals/\w+`)
	consentLink    = regexp.MustCompile(`(http://\S+)/\.halfspan/consent\S+`)
)

// read takes in a printed line, and does what a link in it asks.
func (r *reader) read(line string) {
	r.t.Log(line)
	ctx := r.t.Context()
	if link := invitationLink.FindString(line); link != "" {
		rig.Must(r.t, r.owner.Enrol(ctx, link))
	}
	if link := approvalLink.FindString(line); link != "" && r.owner != nil && !strings.Contains(r.transcript.String(), link) {
		rig.Must(r.t, r.owner.Approve(ctx, link))
	}
	if link := consentLink.FindStringSubmatch(line); link != nil {
		customer, err := bank.SignIn(ctx, link[1])
		rig.Must(r.t, err)
		_, err = consent.Give(ctx, customer, link[0])
		rig.Must(r.t, err)
	}
	r.transcript.WriteString(line + "\n")
}

// saw fails the test unless the commands printed each phrase.
func (r *reader) saw(phrases ...string) {
	r.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(r.transcript.String(), phrase) {
			r.t.Errorf("the commands did not print %s", phrase)
		}
	}
}

// copies returns the group of the pattern's first match in what was printed.
func (r *reader) copies(pattern string) string {
	r.t.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(r.transcript.String())
	if found == nil {
		r.t.Fatalf("nothing printed matches %s", pattern)
	}
	return found[1]
}
