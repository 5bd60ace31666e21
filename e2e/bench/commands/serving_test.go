//go:build bench && linux

package commands_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
	"halfspan/proxy/coding"
	"halfspan/store/storetest"
)

func upstream(t *testing.T, handler http.HandlerFunc) string {
	app := httptest.NewServer(handler)
	t.Cleanup(app.Close)
	return app.URL
}

func shop(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html")
	if user := r.URL.Query().Get("user"); user != "" {
		w.Header().Set("Set-Cookie", "login=cookie-of-the-user-"+user)
	}
	if r.Method == http.MethodPost {
		fmt.Fprint(w, "<head></head>Paid")
		return
	}
	fmt.Fprintf(w, `<head></head><form method=post action=/shop.php><input type=hidden name=do value=%q><label>Amount <input name=amount></label><button>Pay</button></form>`,
		strings.Replace(r.FormValue("do"), "show", "pay", 1))
}

func serve(t *testing.T, origin, file, data string) *rig.Process {
	return rig.Launch(t, origin, exec.Command(binary(t), "serve", "--drafts", "--data", data, file))
}

// administer runs a command, and decodes what it prints.
func administer(t *testing.T, data string, answer any, args ...string) {
	t.Helper()
	cmd := exec.Command(binary(t), append(args, "--data", data, "--json")...)
	cmd.Stderr = t.Output()
	printed, err := cmd.Output()
	rig.Must(t, err)
	rig.Must(t, json.Unmarshal(printed, answer))
}

func TestServeStart(t *testing.T) {
	t.Setenv("DATABASE_URL", "")
	root, err := os.MkdirTemp("", "halfspan-bench-") // PostgreSQL's user cannot enter a test's own folder.
	rig.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	rig.Must(t, os.Chmod(root, 0o755))
	origin, app, folders := "http://"+rig.FreeAddress(t), upstream(t, shop), 0
	binary(t)
	start := func(name string, count int, cold bool) {
		file := fileOf(t, "site.yaml", siteFile(count, origin, app))
		measure(fmt.Sprintf("serve, %s, %d operations", name, count), *rounds, func() (time.Duration, string) {
			if cold {
				folders++
			}
			began := time.Now()
			defer serve(t, origin, file, filepath.Join(root, fmt.Sprint(folders))).End(syscall.SIGTERM)
			return time.Since(began), ""
		})
	}
	start("new private database", 5, true)
	start("its private database again", 5, false)
	t.Setenv("DATABASE_URL", storetest.URL(t))
	start("running database", 5, false)
	start("running database", 500, false)
}

func TestVerify(t *testing.T) {
	app := upstream(t, shop)
	for _, count := range []int{2, 20} {
		file := fileOf(t, "site.yaml", siteFile(count, "https://shop.example", app))
		command(t, fmt.Sprintf("verify, %d workflows", count), fmt.Sprintf("\n%d of %[1]d passed", count), "verify", file, "--upstream", app)
	}
}

func TestLinks(t *testing.T) {
	const head = "<!doctype html><html><head>"
	t.Setenv("DATABASE_URL", storetest.URL(t))
	data := t.TempDir()
	for _, size := range []int{50_000, 500_000, 5_000_000} {
		page, random := []byte(head+"<title>Orders</title></head><table>"), rand.New(rand.NewPCG(1, 2))
		for len(page) < size {
			page = fmt.Appendf(page, "<tr class=order><td><a href=/orders/%d>Order %x</a></td><td>%d.00</td></tr>\n", random.IntN(1e6), random.Uint32(), random.IntN(500))
		}
		for _, name := range []string{"identity", "gzip", "br", "zstd"} {
			header := http.Header{"Content-Encoding": {name}}
			c, _ := coding.Of(header)
			var coded bytes.Buffer
			out, err := c.NewWriter(&coded)
			rig.Must(t, err)
			_, err = out.Write(page)
			rig.Must(t, err)
			rig.Must(t, out.Close())
			origin := "http://" + rig.FreeAddress(t)
			app := upstream(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/html")
				w.Header().Set("Content-Encoding", name)
				w.Header().Set("Content-Length", fmt.Sprint(coded.Len()))
				w.Write(coded.Bytes())
			})
			running := serve(t, origin, fileOf(t, "site.yaml", siteFile(1, origin, app)), data)
			read := func(who string, client rig.Browser, links int) {
				measure(fmt.Sprintf("%s read, %d kB, %s", who, size/1000, name), *rounds*max(1, 1_000_000/size), func() (time.Duration, string) {
					began := time.Now()
					response := client.Send(rig.Get("/orders").With("Accept-Encoding", name))
					took := time.Since(began)
					in, err := c.NewReader(strings.NewReader(response.Body))
					rig.Must(t, err)
					defer in.Close()
					got, err := io.ReadAll(in)
					if err != nil || !bytes.HasSuffix(got, page[len(head):]) || bytes.Count(got, []byte(protocol.ManifestPath)) != links {
						t.Fatalf("%v: %.300s", err, got)
					}
					return took, fmt.Sprint(len(response.Body)/1000, " kB sent")
				})
			}
			read("unknown", rig.NewBrowser(t, origin), 0)
			read("supervised", rig.NewAgent(t, origin).Browser, 1)
			running.End(syscall.SIGTERM)
		}
	}
}
