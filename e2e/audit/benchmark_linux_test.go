package audit_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"halfspan/e2e/rig"
	"halfspan/guardian/evidence"
	"halfspan/guardian/permit"
	"halfspan/store"
	"halfspan/store/storetest"
)

// BenchmarkAMillionRecords runs the built commands on 100,000 sessions, none of them signed yet.
func BenchmarkAMillionRecords(b *testing.B) {
	dir, url := b.TempDir(), storetest.URL(b)
	_, err := permit.LoadKeys(filepath.Join(dir, "keys.json"))
	rig.Must(b, err)
	db, err := store.Open(b.Context(), url)
	rig.Must(b, err)
	db.Close()
	for batch := range 200 {
		var ids, heads, rows []string
		for i := range 500 {
			id := fmt.Sprintf("s_%020d", batch*500+i)
			var head evidence.Head
			var lines []byte
			for range 10 {
				line := head.Append(evidence.Record[any]{Session: id, At: time.Now(), Kind: evidence.Dispatch, Operation: "transfer", Data: strings.Repeat("x", 150)})
				lines = append(append(lines, line...), '\n')
			}
			ids, heads, rows = append(ids, id), append(heads, head.Hash), append(rows, string(lines))
		}
		storetest.Exec(b, url, `WITH e AS (INSERT INTO evidence (session_id, seq, lines) SELECT unnest($1::text[]), 1, unnest($3::text[]))
			INSERT INTO sessions (id, version, site, status, subject, address, opened_at, expires_at, seq, head, state)
			SELECT unnest($1::text[]), 1, 'site', 'closed', '', '', now(), now(), 10, unnest($2::text[]), '{}'`, ids, heads, rows)
	}
	run := func(output string, args ...string) {
		out, err := os.Create(filepath.Join(dir, output))
		rig.Must(b, err)
		defer out.Close()
		cmd := exec.Command(rig.Binary(b), append([]string{"audit"}, args...)...)
		cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "DATABASE_URL="+url), out, b.Output()
		start := time.Now()
		rig.Must(b, cmd.Run())
		b.ReportMetric(time.Since(start).Seconds(), args[0]+"-s")
		if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
			b.ReportMetric(float64(usage.Maxrss)/1024, args[0]+"-MiB")
		}
	}
	rig.Binary(b)
	for b.Loop() {
		run("export.jsonl", "export", "--data", dir)
		run("result.json", "verify", filepath.Join(dir, "export.jsonl"), "--json")
	}
	if result, _ := os.ReadFile(filepath.Join(dir, "result.json")); !bytes.Contains(result, []byte(`"records":1000000,"sessions":100000,`)) {
		b.Fatalf("verify said %s", result)
	}
}
