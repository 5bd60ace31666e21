//go:build bench && linux

package browser_test

import (
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
)

// A field is a form control, by its role and label, and what to put in it.
type field struct{ role, label, value string }

// A click is a link or button, and a text that only the next page has.
type click struct{ role, label, leadsTo string }

// A driver works a peer's tools. Each step returns the snapshot of the page that it ends on.
type driver struct {
	visit func(a *agent, url string) (page string)
	// look returns a new snapshot of the page.
	look func(a *agent) (page string)
	// submit fills in the fields, if any, and clicks a link or button.
	submit func(a *agent, page string, fields []field, c click) (next string)
}

func newBank(t *testing.T) string {
	server := httptest.NewServer(bank.New(bank.Options{}))
	t.Cleanup(server.Close)
	return server.URL
}

// peer runs the command with a home of its own, straight against a new bank each time.
func peer(t *testing.T, name string, d driver, env []string, command string, args ...string) *contestant {
	t.Helper()
	// The path of a socket in t.TempDir() would be too long.
	home, err := os.MkdirTemp("", "peer-")
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, os.RemoveAll(home)) })
	command, err = filepath.Abs(command)
	rig.Must(t, err)
	open := func(a *agent, origin string) string {
		page := d.visit(a, origin+"/login")
		a.find(page, `(User name)`)
		return page
	}
	return &contestant{
		name: name,
		bank: newBank,
		server: func() *exec.Cmd {
			server := exec.Command(command, args...)
			server.Dir = home
			server.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home}, env...)
			return server
		},
		open:    func(a *agent, origin string) { open(a, origin) },
		visit:   d.visit,
		observe: d.look,
		transfer: func(a *agent, origin string, order bank.Order) {
			page := d.submit(a, open(a, origin), []field{{"textbox", "User name", bank.User}, {"textbox", "Password", bank.Password}}, click{"button", "Sign in", "Recent transfers"})
			page = d.submit(a, page, nil, click{"link", "New transfer", "Memo"})
			page = d.submit(a, page, []field{
				{"combobox", "From", order.FromName()}, {"combobox", "To", order.ToName()},
				{"textbox", "Amount", order.Amount}, {"textbox", "Memo", order.Memo},
			}, click{"button", "Review", "Confirm transfer"})
			a.find(d.submit(a, page, nil, click{"button", "Confirm transfer", "Transfer complete"}), `(Transfer complete)`)
		},
	}
}

// find returns what the pattern's group matches.
func (a *agent) find(text, pattern string) string {
	a.t.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if found == nil {
		a.t.Fatalf("nothing matches %s in:\n%s", pattern, text)
	}
	return found[1]
}

func (a *agent) ref(page, role, label string) string {
	a.t.Helper()
	return a.find(page, fmt.Sprintf(`%s %q.*?\bref=(\w+)`, role, label))
}

// asRoot returns the flag that turns off Chromium's sandbox, which refuses to run as root.
func asRoot(flag string) []string {
	if os.Geteuid() == 0 {
		return []string{flag}
	}
	return nil
}

// peers are each at their fastest.
func peers(t *testing.T, browser string) []*contestant {
	t.Helper()
	output(t, "npm", "install", "--prefer-offline", "--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier")
	return []*contestant{
		playwright(t, "Playwright MCP, tuned", browser, "--isolated", "--timeout-settle", "0", "--codegen", "none"),
		devtools(t, browser),
		agentBrowser(t, browser),
	}
}

func playwright(t *testing.T, name, browser string, tuning ...string) *contestant {
	t.Helper()
	snapshotAfter := func(a *agent, tool string, with arguments) string {
		text, _ := a.call(tool, with)
		return a.read(filepath.Join(a.dir, a.find(text, `\[Snapshot\]\((.+?)\)`)))
	}
	d := driver{
		visit: func(a *agent, url string) string { return snapshotAfter(a, "browser_navigate", arguments{"url": url}) },
		look: func(a *agent) string {
			page, _ := a.call("browser_snapshot", arguments{})
			return page
		},
		submit: func(a *agent, page string, fields []field, c click) string {
			var form []arguments
			for _, f := range fields {
				form = append(form, arguments{"target": a.ref(page, f.role, f.label), "name": f.label, "type": f.role, "value": f.value})
			}
			if form != nil {
				a.call("browser_fill_form", arguments{"fields": form})
			}
			return snapshotAfter(a, "browser_click", arguments{"target": a.ref(page, c.role, c.label)})
		},
	}
	args := append([]string{"--headless", "--executable-path", browser}, asRoot("--no-sandbox")...)
	return peer(t, name, d, nil, "node_modules/.bin/playwright-mcp", append(args, tuning...)...)
}

func devtools(t *testing.T, browser string) *contestant {
	t.Helper()
	const tab = 1 // The browser starts with it.
	look := func(a *agent) string {
		page, _ := a.call("take_snapshot", arguments{"pageId": tab})
		return page
	}
	d := driver{
		look: look,
		visit: func(a *agent, url string) string {
			a.call("navigate_page", arguments{"pageId": tab, "type": "url", "url": url})
			return look(a)
		},
		submit: func(a *agent, page string, fields []field, c click) string {
			uid := func(role, label string) string { return a.find(page, fmt.Sprintf(`uid=(\S+) %s %q`, role, label)) }
			var form []arguments
			for _, f := range fields {
				form = append(form, arguments{"uid": uid(f.role, f.label), "value": f.value})
			}
			if form != nil {
				a.call("fill_form", arguments{"pageId": tab, "elements": form})
			}
			next, _ := a.call("click", arguments{"pageId": tab, "uid": uid(c.role, c.label), "includeSnapshot": true})
			return next
		},
	}
	env := []string{"CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS=1", "CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS=1"}
	args := []string{"--headless", "--isolated", "--executablePath", browser, "--no-usage-statistics", "--no-performance-crux"}
	return peer(t, "chrome-devtools-mcp", d, env, "node_modules/.bin/chrome-devtools-mcp", append(args, asRoot("--chromeArg=--no-sandbox")...)...)
}

func agentBrowser(t *testing.T, browser string) *contestant {
	t.Helper()
	snapshotAfter := func(a *agent, commands ...[]string) string {
		text, _ := a.call("agent_browser_batch", arguments{"bail": true, "commands": append(commands, []string{"snapshot", "-i"})})
		return strings.NewReplacer(`\"`, `"`, `\n`, "\n").Replace(text) // The snapshot is a string inside JSON.
	}
	d := driver{
		visit: func(a *agent, url string) string { return snapshotAfter(a, []string{"open", url}) },
		look:  func(a *agent) string { return snapshotAfter(a) },
		submit: func(a *agent, page string, fields []field, c click) string {
			var commands [][]string
			for _, f := range fields {
				verb := map[string]string{"textbox": "fill", "combobox": "select"}[f.role]
				commands = append(commands, []string{verb, "@" + a.ref(page, f.role, f.label), f.value})
			}
			a.call("agent_browser_batch", arguments{"bail": true, "commands": append(commands, []string{"click", "@" + a.ref(page, c.role, c.label)})})
			// A click returns before the next page has come. Looking again is faster than its wait command.
			for deadline := time.Now().Add(callTimeout); time.Now().Before(deadline); {
				if next := snapshotAfter(a); strings.Contains(next, c.leadsTo) {
					return next
				}
			}
			a.t.Fatalf("%s led to no page with %q", c.label, c.leadsTo)
			return ""
		},
	}
	// A global install links to the native program too, and so skips the Node wrapper.
	native := "node_modules/agent-browser/bin/agent-browser-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	rig.Must(t, os.Chmod(native, 0o700))
	env := append([]string{"AGENT_BROWSER_EXECUTABLE_PATH=" + browser, "AGENT_BROWSER_NO_VERSION_CHECK=1"}, asRoot("AGENT_BROWSER_ARGS=--no-sandbox")...)
	// Its daemon would outlive an interrupted benchmark by an hour.
	env = append(env, "AGENT_BROWSER_IDLE_TIMEOUT_MS=60000")
	// The batch tool is in the debug profile.
	c := peer(t, "agent-browser, batched", d, env, native, "mcp", "--tools", "core,debug")
	c.leave = func(a *agent) { a.call("agent_browser_close", arguments{}) }
	return c
}
