package lockfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"halfspan/proxy/lockfile"
	"halfspan/workflows"
)

func TestALockAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	site := &workflows.Site{Workflows: []*workflows.Workflow{{Name: "pay", Revision: "ab12"}, {Name: "close", Revision: "cd34"}}}
	const clean = "{\n  \"version\": 1,\n  \"workflows\": {\"pay\": \"ab12\", \"close\": \"0000\"}\n}\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	edited := strings.NewReplacer("\n", "\r\n\r\n", "  ", "\t", "ab12", "AB12").Replace(clean)
	for _, c := range []struct{ lock, want string }{
		{clean, "[pay] <nil>"}, {"\ufeff" + clean, "[pay] <nil>"}, {wide, "[pay] <nil>"}, {edited, "[pay] <nil>"},
		{"<<<<<<< HEAD\n" + clean, "invalid character '<'"}, {"", "unexpected end"},
		{`{"version": 2}`, "needs version 1"}, {`{"version": 1, "workflows": null}`, "its workflows"},
	} {
		path := filepath.Join(t.TempDir(), "site.yaml")
		if err := os.WriteFile(lockfile.Path(path), []byte(c.lock), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(lockfile.Published(path, site, false)); !strings.Contains(got, c.want) {
			t.Errorf("%q: got %s, want %s", c.lock, got, c.want)
		}
	}
}
