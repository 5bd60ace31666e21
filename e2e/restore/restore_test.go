//go:build unix

package restore_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian"
	"halfspan/guardian/evidence"
	"halfspan/guardian/permit"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/store/storetest"
	"halfspan/workflows/limits"
)

func TestMain(m *testing.M) { rig.Main(m) }

const siteFile = `site: Till
origin: %s
upstream: %s
login: {cookies: [sid]}
routes:
  till: {path: /till, controls: {go: {role: button, name: Go}}}
operations:
  pay:
    request: POST /pay
    inputs: {to: {type: string}}
    form: {to: {input: to}}
    succeeds: {status: 200}
workflows:
  pay: {steps: [{click: till.go, sends: pay}]}
`

type install struct {
	*rig.Install
	t *testing.T
}

func newInstall(t *testing.T, app http.HandlerFunc) install {
	return install{rig.NewInstall(t, siteFile, app).Serve(), t}
}

func (in install) run(program string, args ...string) {
	in.t.Helper()
	if said, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		in.t.Fatalf("%s: %v\n%s", program, err, said)
	}
}

func (in install) halfspan(args ...string) string {
	in.t.Helper()
	return in.Says("", args...)
}

func (in install) key(status permit.KeyStatus) (id string) {
	in.t.Helper()
	for _, key := range rig.Decoded[[]struct{ ID, Status string }](in.Install, "keys", "list") {
		if key.Status == string(status) {
			id = key.ID
		}
	}
	return id
}

func (in install) keyFile() string { return filepath.Join(in.Data, "keys.json") }

func (in install) signsWith(id string) bool {
	return strings.Contains(rig.NewAgent(in.t, in.Origin).Opened.Token, "."+id+".")
}

func (in install) settle(dispatch string) {
	keys, err := permit.LoadKeys(in.keyFile())
	rig.Must(in.t, err)
	database, err := store.Open(in.t.Context(), in.Database)
	rig.Must(in.t, err)
	defer database.Close()
	g, err := guardian.New(in.t.Context(), guardian.Options{Store: database, Keys: keys})
	rig.Must(in.t, err)
	rig.Must(in.t, g.Settle(in.t.Context(), dispatch, protocol.Succeeded, evidence.Person{Name: "Owner"}, "It is in the ledger."))
}

func payment(to string) protocol.Assignment { return rig.Assignment("pay", map[string]any{"to": to}) }

func (in install) permitted(to string) (*rig.Agent, rig.Request) {
	agent := rig.NewAgent(in.t, in.Origin)
	return agent, agent.Permit(payment(to), rig.Form("/pay", "to="+to))
}

func TestBackUpRestoreAndRotate(t *testing.T) {
	t.Parallel()
	arrived, release := make(chan struct{}), make(chan struct{})
	in := newInstall(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.FormValue("to") == "slow" {
			close(arrived)
			<-release
		}
	})
	finished, request := in.permitted("done")
	finished.Send(request)
	finished.Record()
	flying, slow := in.permitted("slow")
	landed := make(chan error, 1)
	go func() {
		_, err := flying.Try(slow)
		landed <- err
	}()
	<-arrived
	open, lost := in.permitted("lost")

	backup := t.TempDir()
	dump, checkpoint := filepath.Join(backup, "halfspan.dump"), filepath.Join(backup, "checkpoint.json")
	oldKey := in.halfspan("audit", "key")
	rig.Must(t, os.WriteFile(checkpoint, []byte(in.halfspan("audit", "checkpoint")), 0o600))
	in.run("pg_dump", "--format=custom", "--file="+dump, in.Database)
	in.run("cp", "-p", in.keyFile(), backup)

	close(release)
	rig.Must(t, <-landed)
	open.Send(lost)
	lostID := in.App.Received()[2].Header.Get(protocol.DispatchHeader)
	in.End(syscall.SIGKILL)

	in.Database, in.Data = storetest.URL(t), t.TempDir()
	in.run("pg_restore", "--no-owner", "--single-transaction", "--dbname="+in.Database, dump)
	in.run("cp", "-p", filepath.Join(backup, "keys.json"), in.Data)
	for _, tasks := range []int{1, 0} {
		done := rig.Decoded[guardian.Restoration](in.Install, "restored")
		if done.Tasks != tasks || len(done.Uncertain) != 2 || !slices.ContainsFunc(done.Uncertain, func(d guardian.Doubted) bool { return d.Dispatch == lostID }) {
			t.Fatalf("got %+v, want %d tasks and %s among two writes", done, tasks, lostID)
		}
	}
	// The dump says that the killed guardian runs, and the rotation has to wait out the rest of its silence.
	storetest.Advance(t, in.Database, limits.KeyHolderSilence/2)
	in.Serve()
	for agent, want := range map[*rig.Agent]protocol.TaskStatus{finished: protocol.TaskDone, flying: protocol.TaskUncertain, open: protocol.TaskUncertain} {
		if got := agent.Record().Status; got != want {
			t.Errorf("a task is %s, want %s", got, want)
		}
	}
	if again := open.Send(lost); again.Refusal == "" || len(in.App.Received()) != 3 {
		t.Fatalf("the lost write was sent again: %+v", again)
	}
	rig.Refused(t, rig.NewAgent(t, in.Origin).Start(payment("lost")), protocol.UncertainDispatch)
	in.settle(lostID)
	if got := open.Record().Status; got != protocol.TaskDone {
		t.Errorf("once its write is settled, the task is %s", got)
	}

	old := in.key(permit.Signing)
	in.halfspan("keys", "rotate")
	in.halfspan("keys", "retire", old, "--now")
	export, records := filepath.Join(backup, "evidence.jsonl"), in.halfspan("audit", "export")
	rig.Must(t, os.WriteFile(export, []byte(records), 0o600))
	allKeys := in.halfspan("audit", "key")
	in.halfspan("audit", "verify", export, "--key", allKeys, "--checkpoint", checkpoint)
	for _, oneKey := range []string{oldKey, strings.Replace(allKeys, oldKey, "", 1)} {
		in.Fails("key", "audit", "verify", export, "--key", oneKey)
	}
	for _, record := range []string{`"kind":"restored"`, `"status":"staged"`, `"status":"signing"`, `"status":"retired"`, finished.Opened.Session} {
		if !strings.Contains(records, record) {
			t.Errorf("the evidence lacks %s", record)
		}
	}

	in.Database = storetest.URL(t)
	in.run("pg_restore", "--no-owner", "--single-transaction", "--dbname="+in.Database, dump)
	if in.key(permit.Retired) != old || in.key(permit.Signing) == "" {
		t.Error("the newest key file did not keep its key retired on an older database")
	}
}

func TestANewKeySignsOnlyOnceEveryGuardianHasIt(t *testing.T) {
	t.Parallel()
	in := newInstall(t, func(http.ResponseWriter, *http.Request) {})
	address := rig.FreeAddress(t)
	other := install{new(*in.Install), t}
	other.Data, other.Origin = t.TempDir(), "http://"+address
	in.run("cp", "-p", in.keyFile(), other.Data)
	other.Serve("--listen", address)
	old := in.key(permit.Signing)
	in.Fails("rotate first", "keys", "retire", old)

	in.Fails("copy keys.json", "keys", "rotate")
	staged := in.key(permit.Staged)
	if !in.signsWith(old) {
		t.Fatal("a key that one guardian lacks has signed")
	}
	other.Fails("lacks this database's key", "keys", "list")

	in.run("cp", "-p", in.keyFile(), other.Data)
	agent := rig.NewAgent(t, in.Origin)
	in.halfspan("keys", "rotate")
	rig.Eventually(t, "the new key signs", func() bool { return in.signsWith(staged) })
	if sent := agent.Send(agent.Permit(payment("a"), rig.Form("/pay", "to=a"))); sent.Status != http.StatusOK {
		t.Fatalf("a session from before the rotation got %+v", sent)
	}

	in.Fails("still live", "keys", "retire", old)
	other.halfspan("keys", "retire", old, "--now")
	rig.Eventually(t, "a guardian whose file still has the old key refuses its token", func() bool {
		_, err := agent.Report(t.Context(), protocol.StepResult{})
		return protocol.AsProblem(err) != nil
	})
	in.permitted("b")
}
