package manual_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
	"halfspan/store/storetest"
)

// guides give each page what it says that a reader has, follow it, and check what came of that.
var guides = map[string]func(*testing.T, *reader){
	"README.md":                readme,
	"docs/agent-quickstart.md": agentQuickstart,
	"docs/api-access.md":       apiAccess,
	"docs/backup.md":           backup,
	"docs/company-setup.md":    companySetUp,
	"docs/evidence.md":         evidence,
	"docs/operations.md":       operations,
	"docs/playwright.md":       playwright,
}

func TestGuidesRunAsWritten(t *testing.T) {
	t.Parallel()
	for name, guide := range guides {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			r := newReader(t, name)
			if guide(t, r); len(r.left) > 0 {
				t.Errorf("these were not run: %q", r.left)
			}
		})
	}
}

func readme(t *testing.T, r *reader) {
	r.owner = nil // The demo has its own.
	prefix := r.dir
	r.has("$HOME/.local", prefix, "--demo", "--demo --data "+filepath.Join(prefix, "demo"))
	// With this test's own build settings, Go finds the packages in its cache.
	r.dir, r.env = root, append(r.env, "TRIMPATH=", "MAKEFLAGS=", "PATH="+filepath.Join(prefix, "bin")+":"+os.Getenv("PATH"))
	build, _ := debug.ReadBuildInfo()
	for _, setting := range build.Settings {
		if setting.Key == "CGO_ENABLED" {
			r.env = append(r.env, setting.Key+"="+setting.Value)
		}
	}
	r.follow()
	r.saw("permit_required", "1 booked", "connected: halfspan mcp --demo")
	_, err := os.Stat(filepath.Join(prefix, "bin", "halfspan"))
	rig.Must(t, err)
}

func agentQuickstart(t *testing.T, r *reader) {
	site, staging := rig.StartBank(t)
	r.owner = site.Owner()
	r.has("https://bank.example", site.Origin, "127.0.0.1:8931", rig.FreeAddress(t), "/path/to/", "",
		"--demo", "--demo --data demo", "'in single quotes if it has punctuation'", bank.Password)
	r.write("secrets.yaml", r.page.yaml(t, "password:"))
	r.left = slices.Compact(r.left) // Each client's configuration starts the same server.
	r.follow()
	r.run("halfspan mcp --site https://bank.example --secrets /path/to/secrets.yaml")
	r.saw("connected: halfspan mcp --demo", "connected: halfspan mcp --site", "MCP is served")
	if ledger := staging.Ledger(); len(ledger) != 1 || ledger[0].Amount != "25.00" {
		t.Errorf("the ledger is %v", ledger)
	}
}

func apiAccess(t *testing.T, r *reader) {
	r.follow()
	r.saw(`"name":"pay"`, `"balance": 5000`, `"last_four": "4417"`, "narrower_offered", "approval_required", `"id": "T1001"`, `"status":"done"`, `"receipt":"T1001"`)
	if printed := r.transcript.String(); strings.Contains(printed, bank.EmailDomain) || strings.Contains(printed, bank.NumberPrefix) {
		t.Error("the agent saw a private field")
	}
	if !strings.Contains(string(readFile(t, r.page.name)), "`"+bank.Password+"`") {
		t.Error("the guide does not give the customer's password")
	}
	response, err := http.Get(r.copies(consentLink.String()) + "/_staging/ledger")
	rig.Must(t, err)
	defer response.Body.Close()
	ledger, err := io.ReadAll(response.Body)
	rig.Must(t, err)
	if strings.Count(string(ledger), `"id"`) != 1 || !strings.Contains(string(ledger), `"customer":"customer","from":"checking","to":"landlord","amount":"200.00"`) {
		t.Errorf("the ledger is %s", ledger)
	}
}

// stageBank starts a bank, and gives it and Halfspan the addresses that the manual and the bank's site file use.
func (r *reader) stageBank() *bank.Bank {
	staging := bank.New(bank.Options{})
	upstream := rig.NewApp(r.t, staging).URL
	r.has("http://127.0.0.1:3000", upstream, "http://127.0.0.1:9000", upstream, "http://127.0.0.1:8080", "http://"+rig.FreeAddress(r.t))
	return staging
}

func companySetUp(t *testing.T, r *reader) {
	staging := r.stageBank()
	// The bank's file stands in for the recording, without what a recording cannot know.
	var site, additions map[string]any
	rig.Must(t, yaml.Unmarshal([]byte(strings.ReplaceAll(string(bank.SiteFile), "submit_login", "sign_in")), &site))
	operations, _ := site["operations"].(map[string]any)
	transfer, _ := operations["transfer"].(map[string]any)
	for _, key := range []string{"rules", "budget", "company_check", "approval", "fails"} {
		delete(transfer, key)
	}
	rig.Must(t, yaml.Unmarshal([]byte(r.page.yaml(t, "budget:")), &additions))
	merge(site, additions)
	text, err := yaml.Marshal(site)
	rig.Must(t, err)
	r.write("site.yaml", string(text))
	r.write("secrets.yaml", r.page.yaml(t, "password:"))

	r.follow()
	r.saw("PASSED", "/approvals/")
	if ledger := staging.Ledger(); len(ledger) != 2 || ledger[1].Amount != "10.00" {
		t.Errorf("after verify and run, the ledger is %v", ledger)
	}
}

func merge(into, from map[string]any) {
	for key, value := range from {
		had, hadBlock := into[key].(map[string]any)
		if added, isBlock := value.(map[string]any); isBlock && hadBlock {
			merge(had, added)
		} else {
			into[key] = value
		}
	}
}

func operations(t *testing.T, r *reader) {
	r.stageBank()
	database := storetest.URL(t)
	r.env = append(r.env, "DATABASE_URL="+database)
	r.has("postgres://...", `"$DATABASE_URL"`, "/var/lib/halfspan", "data", " --acme ops@example.com", "")
	r.write("shop.yaml", string(bank.SiteFile))
	r.write("bank.yaml", strings.Replace(r.fill(string(bank.SiteFile)), "origin: http://127.0.0.1", "origin: http://[::1]", 1))

	r.followUpTo("halfspan owners list")
	r.run("halfspan owners invite --role admin --name Leaver")
	r.followUpTo("halfspan owners revoke")
	r.has(" ID ", " "+r.copies(`\b(p_\w+)`)+" ")
	r.follow()
	if people := storetest.Value[int](t, database, `SELECT count(*) FROM people`); people != 0 {
		t.Errorf("%d people are left", people)
	}
}

// serveBank starts a guardian with an owner, whose enrolment is in its evidence.
func (r *reader) serveBank() {
	r.stageBank()
	r.env = append(r.env, "DATABASE_URL="+storetest.URL(r.t))
	r.write("site.yaml", string(bank.SiteFile))
	r.run("halfspan serve site.yaml")
	r.run("halfspan owners invite")
}

func evidence(_ *testing.T, r *reader) {
	r.serveBank()
	r.follow()
	r.run(`grep -o '"kind":"enrolment"' evidence.jsonl`)
}

func backup(t *testing.T, r *reader) {
	r.serveBank()
	r.followUpTo("pg_restore")
	r.server.close()
	empty := storetest.URL(t)
	r.main, r.env = nil, append(r.env, "DATABASE_URL="+empty)
	r.followUpTo("halfspan keys rotate")
	storetest.Advance(t, empty, time.Minute) // Rotating would wait for the guardian that the dump names.
	r.followUpTo("halfspan keys retire")
	r.has("OLD_ID", r.copies(`(?m)^(\S+) +verifying`))
	r.follow()
	r.run(`grep -o '"kind":"enrolment"' evidence.jsonl`)
}

func playwright(_ *testing.T, r *reader) {
	r.follow()
	r.run("test -s halfspan.mjs; node --check halfspan.mjs")
}
