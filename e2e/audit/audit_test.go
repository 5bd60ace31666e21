package audit_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
	"halfspan/guardian"
	"halfspan/guardian/evidence"
	"halfspan/guardian/permit"
	"halfspan/store"
	"halfspan/store/storetest"
	"halfspan/workflows/limits"
)

func TestMain(m *testing.M) { rig.Main(m) }

const day = 24 * time.Hour

var csrfField = regexp.MustCompile(`name="csrf" value="(\w+)"`)

// transfer makes one approved transfer in a new session, and returns the session's id.
func transfer(t *testing.T, r *rig.Rig, amount string) string {
	t.Helper()
	a := rig.NewAgent(t, r.Origin)
	csrf := func(page string) string { return "csrf=" + csrfField.FindStringSubmatch(a.Send(rig.Get(page)).Body)[1] }
	a.Send(rig.Form("/login", csrf("/login")+"&user="+bank.User+"&password="+bank.Password))
	task := rig.Assignment("transfer", map[string]any{"from": "checking", "to": "savings", "amount": amount, "memo": "<rent>"})
	task.Goal = "Pay\u009b2J\u202e" // It is among the terms that are signed.
	rig.Must(t, a.Start(task))
	rig.Must(t, r.Guardian.Checkpoint(t.Context())) // The request and its answer fall under different checkpoints.
	rig.Must(t, r.Owner().Approve(t.Context(), a.Task.Approval.URL))
	request, err := a.Clear(a.Steps(), rig.Form("/transfers", csrf("/transfers/new")+"&from=checking&to=savings&amount="+amount+"&memo=%3Crent%3E"))
	rig.Must(t, err)
	a.Send(request)
	a.Record()
	return a.Opened.Session
}

func export(t *testing.T, r *rig.Rig, session string) string {
	t.Helper()
	var out strings.Builder
	rig.Must(t, r.Guardian.Export(t.Context(), &out, session))
	return out.String()
}

func verify(r *rig.Rig, export, kept string) (evidence.Summary, error) {
	trust := evidence.Trust{Keys: []ed25519.PublicKey{r.Keys.PublicKeys()[0].Key}}
	if kept != "" {
		trust.Checkpoint = strings.NewReader(kept)
	}
	return evidence.Verify(strings.NewReader(export), trust)
}

func faultOf(r *rig.Rig, export, kept string) evidence.Fault {
	_, err := verify(r, export, kept)
	if fault, ok := errors.AsType[*evidence.Fault](err); ok {
		return *fault
	}
	return evidence.Fault{}
}

func TestChangingDroppingOrSwappingAnyLineOfAnExportIsPlaced(t *testing.T) {
	t.Parallel()
	r, _ := rig.StartBank(t)
	first := transfer(t, r, "25.00")
	transfer(t, r, "26.00")
	for session, approvals := range map[string]int64{"": 2, first: 1} {
		whole := export(t, r, session)
		s, err := verify(r, whole, "")
		if err != nil || s.Approvals != approvals || s.Enrolled != (session == "") || strings.ContainsAny(whole, "\u009b\u202e") ||
			(session == "" && s.Records != int64(strings.Count(r.Evidence(), "\n"))) {
			t.Fatalf("the export of %q gave %+v, %v", session, s, err)
		}
		lines := slices.Collect(strings.Lines(whole))
		for i, line := range lines {
			var record struct{ Session string }
			rig.Must(t, json.Unmarshal([]byte(line), &record))
			changed, swapped := slices.Clone(lines), slices.Clone(lines)
			changed[i] = strings.Replace(line, `"at":"2`, `"at":"3`, 1)
			edits := map[string][]string{"changed": changed, "dropped": slices.Delete(slices.Clone(lines), i, i+1)}
			if i+1 < len(lines) {
				swapped[i], swapped[i+1] = lines[i+1], line
				edits["swapped"] = swapped
			}
			for how, edited := range edits {
				if f := faultOf(r, strings.Join(edited, ""), ""); f.Line != int64(i+1) || (record.Session != "" && f.Session != record.Session) {
					t.Errorf("line %d of session %q was %s, and the fault is %+v", i+1, record.Session, how, f)
				}
			}
		}
	}
}

func TestLossesInTheDatabaseShow(t *testing.T) {
	t.Parallel()
	r, _ := rig.StartBank(t)
	first := transfer(t, r, "25.00")
	export(t, r, "")
	before := storetest.Value[int64](t, r.DatabaseURL, `SELECT max(number) FROM checkpoints`)
	second := transfer(t, r, "26.00")
	whole := export(t, r, "")
	kept, err := r.Store.LatestCheckpoint(t.Context())
	rig.Must(t, err)
	_, err = verify(r, whole, kept)
	rig.Must(t, err)

	drop := func(session string) {
		storetest.Exec(t, r.DatabaseURL, `WITH e AS (DELETE FROM evidence WHERE session_id = $1) DELETE FROM sessions WHERE id = $1`, session)
	}
	drop(second)
	storetest.Exec(t, r.DatabaseURL, `WITH h AS (DELETE FROM checkpoint_heads WHERE checkpoint > $1) DELETE FROM checkpoints WHERE number > $1`, before)
	_, err = verify(r, export(t, r, ""), "")
	rig.Must(t, err)
	if f := faultOf(r, export(t, r, ""), kept); f.Session != second || !strings.Contains(f.Cause, "kept checkpoint") {
		t.Errorf("a dropped tail gave %+v", f)
	}
	drop(first)
	if f := faultOf(r, export(t, r, ""), ""); f.Session != first || !strings.Contains(f.Cause, "gone") {
		t.Errorf("a dropped session gave %+v", f)
	}
}

func TestAnApproverWhomNoEnrolmentNamesShows(t *testing.T) {
	t.Parallel()
	r, _ := rig.StartBank(t)
	transfer(t, r, "25.00")
	storetest.Exec(t, r.DatabaseURL, `UPDATE people SET name = 'Someone else'`)
	second := transfer(t, r, "26.00")
	if f := faultOf(r, export(t, r, ""), ""); f.Session != second || !strings.Contains(f.Cause, `no enrolment gives "Someone else"`) {
		t.Errorf("the fault is %+v", f)
	}
}

func TestExportsVerifyWhileRecordsAndCheckpointsArrive(t *testing.T) {
	t.Parallel()
	r, _ := rig.StartBank(t)
	var running sync.WaitGroup
	for range 3 {
		running.Go(func() {
			for i := range 10 {
				var out strings.Builder
				err := errors.Join(r.Guardian.Audit("note", i), r.Guardian.Export(t.Context(), &out, ""))
				if _, fault := verify(r, out.String(), ""); err != nil || fault != nil {
					t.Error(err, fault)
				}
			}
		})
	}
	running.Wait()
}

func TestEachRecordIsSignedWithoutLookingAtEverySession(t *testing.T) {
	t.Parallel()
	keys, err := permit.LoadKeys(filepath.Join(t.TempDir(), "keys.json"))
	rig.Must(t, err)
	database := storetest.URL(t)
	db, err := store.Open(t.Context(), database)
	rig.Must(t, err)
	t.Cleanup(db.Close)
	var running, dead, command *guardian.Guardian
	for _, g := range []**guardian.Guardian{&running, &dead, &command} {
		*g, err = guardian.New(t.Context(), guardian.Options{Store: db, Keys: keys})
		rig.Must(t, err)
	}
	_, err = dead.Signing(t.Context())
	rig.Must(t, err)
	record := func(g *guardian.Guardian) func() { return func() { rig.Must(t, g.Audit("note", 1)) } }
	record(dead)()
	sign, err := running.Signing(t.Context())
	rig.Must(t, err)
	for _, round := range []struct {
		after  string
		do     func()
		signed bool
	}{
		{"starting", func() {}, true},
		{"a command's record", record(command), true},
		{"a record that its own guardian may still sign", record(dead), false},
		{"that guardian's lapse", func() { storetest.Advance(t, database, limits.SignerLapse+time.Second) }, true},
		{"its own record", record(running), true},
		{"a round that failed", func() {
			record(running)()
			ended, cancel := context.WithCancel(t.Context())
			if cancel(); sign(ended) == nil {
				t.Fatal("a round with no time succeeded")
			}
		}, true},
	} {
		round.do()
		rig.Must(t, sign(t.Context()))
		signed := storetest.Value[bool](t, database, `SELECT seq = (SELECT coalesce(max(seq), 0) FROM checkpoint_heads) FROM sessions`)
		if signed != round.signed {
			t.Fatalf("after %s, signed is %t", round.after, signed)
		}
	}
}

func TestPruningTakesOldSessionsWholeAndExportsStillVerify(t *testing.T) {
	t.Parallel()
	r, _ := rig.StartBank(t)
	done, unsettled, idle := transfer(t, r, "25.00"), transfer(t, r, "26.00"), rig.NewAgent(t, r.Origin).Opened.Session
	storetest.Exec(t, r.DatabaseURL, `UPDATE dispatches SET outcome = 'uncertain' WHERE session_id = $1`, unsettled)
	bindings := storetest.Value[int](t, r.DatabaseURL, `SELECT count(*) FROM bindings`)
	prune := r.Guardian.Pruning(400 * day)
	for _, step := range []struct {
		wait time.Duration
		left []string
	}{
		{7 * day, []string{"admin", done, unsettled, idle}},
		{day, []string{"admin", done, unsettled}},
		{392 * day, []string{"admin", done, unsettled}},
		{day, []string{"admin", unsettled}},
	} {
		storetest.Advance(t, r.DatabaseURL, step.wait)
		rig.Must(t, prune(t.Context()))
		left := storetest.Value[[]string](t, r.DatabaseURL, `SELECT array_agg(id) FROM (SELECT id FROM sessions UNION SELECT session_id FROM evidence
			UNION SELECT session_id FROM dispatches UNION SELECT session_id FROM approvals ORDER BY 1) ids`)
		s, err := verify(r, export(t, r, ""), "")
		if slices.Sort(step.left); !slices.Equal(left, step.left) || err != nil || int(s.Sessions) != len(left) || int(s.Pruned) != 4-len(left) {
			t.Fatalf("%q are left of %q, and the export gave %+v, %v", left, step.left, s, err)
		}
	}
	if now := storetest.Value[int](t, r.DatabaseURL, `SELECT count(*) FROM bindings`); now != bindings || now == 0 {
		t.Errorf("%d of %d bindings are left", now, bindings)
	}
	if got := strings.Count(export(t, r, "admin"), `"kind":"pruning"`); got != 2 {
		t.Errorf("%d prunings are recorded", got)
	}
}

func TestPruningComesBackToASessionThatItSpared(t *testing.T) {
	t.Parallel()
	r, _ := rig.StartBank(t)
	session, prune := transfer(t, r, "25.00"), r.Guardian.Pruning(30*day)
	rig.Must(t, r.Guardian.Checkpoint(t.Context()))
	storetest.Advance(t, r.DatabaseURL, 31*day)
	for _, outcome := range []string{"uncertain", "succeeded"} {
		storetest.Exec(t, r.DatabaseURL, `UPDATE dispatches SET outcome = $1`, outcome)
		rig.Must(t, prune(t.Context()))
		if kept := strings.Contains(r.Evidence(), session); kept != (outcome == "uncertain") {
			t.Fatalf("with a dispatch that is %s, kept is %t", outcome, kept)
		}
	}
}

func TestTheCommandsWorkWhileServeRuns(t *testing.T) {
	t.Parallel()
	dir, origin, app := t.TempDir(), "http://"+rig.FreeAddress(t), rig.NewApp(t, bank.New(bank.Options{}))
	save := func(name, text string) string {
		rig.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		return filepath.Join(dir, name)
	}
	site := regexp.MustCompile(`(?m)^(\s*origin:).*`).ReplaceAllString(string(bank.SiteFile), "$1 "+origin)
	site = regexp.MustCompile(`(?m)^(\s*upstream:).*`).ReplaceAllString(site, "$1 "+app.URL)
	data := filepath.Join(dir, "data")
	rig.Serve(t, origin, nil, save("site.yaml", site), "--drafts", "--data", data, "--keep", "30d")
	session := rig.NewAgent(t, origin).Opened.Session

	run := func(stdin string, succeeds bool, says string, args ...string) string {
		t.Helper()
		var out, complaint bytes.Buffer
		cmd := exec.Command(rig.Binary(t), args...)
		cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = append(os.Environ(), "DATABASE_URL="), strings.NewReader(stdin), &out, &complaint
		if err := cmd.Run(); (err == nil) != succeeds || !strings.Contains(out.String()+complaint.String(), says) {
			t.Fatalf("%q gave %v, without %q:\n%s%s", args, err, says, &out, &complaint)
		}
		return out.String()
	}
	key := run("", true, "", "audit", "key", "--data", data)
	kept := save("kept.json", run("", true, `"kind":"checkpoint"`, "audit", "checkpoint", "--data", data))
	whole := run("", true, session, "audit", "export", "--data", data)
	file := save("export.jsonl", whole)
	run("", true, "consistency only", "audit", "verify", file)
	run("", true, `"proved":"authenticity"`, "audit", "verify", file, "--key", key, "--checkpoint", kept, "--json")
	run(run("", true, "", "audit", "export", "--data", data, "--session", session), true, "Sessions: 1.", "audit", "verify", "-")
	run("", false, "no --key gave", "audit", "verify", file, "--key", strings.Repeat("ab", 32))
	run("", false, "--key is empty", "audit", "verify", file, "--key", "")
	run(strings.Replace(whole, `"status":"live"`, `"status":"dead"`, 1), false, fmt.Sprintf(`"session":%q`, session), "audit", "verify", "-", "--json")
	run("", false, "such as 400d", "serve", "site.yaml", "--keep", "0")
	if out := run("", false, "no session", "audit", "export", "--data", data, "--session", "s_none"); out != "" {
		t.Errorf("a failed export wrote %s", out)
	}
}
