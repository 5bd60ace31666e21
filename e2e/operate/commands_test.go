package operate_test

import (
	"slices"
	"strings"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian"
	"halfspan/guardian/approval"
	"halfspan/guardian/approval/softkey"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/store"
)

const hostile = "Pay\x1b[2J\u009b2J\x7f\u202e\nrent\t\U000e0041"

func TestRecoveryRemovesALostPasskeyWhileServeRuns(t *testing.T) {
	s, ctx := install(t, rig.NotesSite), t.Context()
	s.Database = ""
	s.Serve()
	s.Says("[]", "owners", "list", "--json")
	lost, first := softkey.New(), rig.Decoded[approval.Invitation](s, "owners", "invite", "--name", "Day\u202edesk")
	rig.Must(t, lost.Enrol(ctx, first.URL))
	key := rig.Decoded[[]store.Member](s, "owners", "list")[0].Passkeys[0].ID
	s.Says(key, "owners", "list")

	s.Fails("--reason", "owners", "revoke", key)
	s.Fails("needs a reason", "owners", "revoke", key, "--reason", " ")
	s.Fails("owners list", "owners", "revoke", "k_none", "--reason", "Lost.")
	s.Fails("no owner would be left", "owners", "revoke", key, "--reason", "Lost.")
	rig.Must(t, softkey.New().Enrol(ctx, rig.Decoded[approval.Invitation](s, "owners", "invite", "--recover", "--reason", "Lost.").URL))
	if revoked := rig.Decoded[store.Revoked](s, "owners", "revoke", strings.ToUpper(key), "--reason", "Left on a train."); !revoked.Removed {
		t.Errorf("its person stays: %+v", revoked)
	}
	rig.Refused(t, lost.SignIn(ctx, first.URL), protocol.Forbidden)
	s.Says("Left on a train.", "audit", "export")

	last := rig.Decoded[[]store.Member](s, "owners", "list")[0].ID
	s.Says("Removed Owner", "owners", "revoke", last, "--reason", "Closing.", "--even-last-owner")
	s.Says("Nobody has enrolled", "owners", "list")
}

func TestSessionsAreListedShownAndTerminated(t *testing.T) {
	s := install(t, rig.NotesSite).Serve()
	s.Says("[]", "sessions", "list", "--json")
	s.Says("No holds", "sessions", "holds")
	a, assignment := s.Agent("first"), save
	assignment.Goal = hostile
	write := a.Permit(assignment, rig.Form("/notes", "text=a"))
	rig.Must(t, s.Agent("second").Start(save))

	newest := rig.Decoded[[]store.SessionSummary](s, "sessions", "list", "--limit", "1")
	rest := rig.Decoded[[]store.SessionSummary](s, "sessions", "list", "--after", newest[0].ID)
	if len(newest) != 1 || len(rest) != 1 || newest[0].ID == rest[0].ID {
		t.Fatalf("the pages are %+v and %+v, want a session each", newest, rest)
	}
	id := rest[0].ID
	s.Says(`Pay\u001b[2J\u009b2J\u007f\u202e`, "sessions", "show", id)
	s.Says(`Pay\u001b[2J\u009b2J\u007f\u202e`, "audit", "export")
	shown := rig.Decoded[struct {
		Records []evidence.Record[struct{ Goal string }]
	}](s, "sessions", "show", id)
	if !slices.ContainsFunc(shown.Records, func(r evidence.Record[struct{ Goal string }]) bool { return r.Data.Goal == hostile }) {
		t.Errorf("the JSON does not give the goal back: %+v", shown)
	}
	s.Fails("no session", "sessions", "show", "s_none")
	s.Fails("no session", "sessions", "terminate", "")

	s.Says("Terminated", "sessions", "terminate", id, "--reason", hostile)
	if got := a.Send(write).Refusal; got != protocol.Terminated {
		t.Errorf("a permit from before the termination got %q", got)
	}
	s.Says(id, "sessions", "list", "--status", "terminated")
	s.Says(id, "sessions", "holds")
	if holds := rig.Decoded[[]guardian.Hold](s, "sessions", "holds"); len(holds) != 1 || holds[0].Reason != hostile {
		t.Errorf("the holds are %+v", holds)
	}
}

func TestUncertainWritesAreListedAndASiteIsStopped(t *testing.T) {
	s := install(t, rig.NotesSite).Serve()
	s.Says("[]", "sessions", "uncertain", "--json")
	a, b := s.Agent("first"), s.Agent("second")
	write := b.Permit(save, rig.Form("/notes", "text=a"))
	s.Fails("No site", "sessions", "stop", "https://other.example")
	s.Says(`"stopped":true`, "sessions", "stop", s.Origin, "--json")
	if got := b.Send(write).Refusal; got != protocol.Terminated {
		t.Errorf("a permit from before the stop got %q", got)
	}
	s.Says("may go on", "sessions", "stop", s.Origin, "--resume")
	rig.Eventually(t, "agents may go on", func() bool { return a.Send(rig.Get("/new")).Refusal == "" })

	dispatch := a.Send(a.Permit(save, rig.Form("/notes", "text=drop"))).Header.Get(protocol.DispatchHeader)
	a.Record()
	if found := rig.Decoded[[]struct{ ID, Operation string }](s, "sessions", "uncertain"); len(found) != 1 || found[0].ID != dispatch || found[0].Operation != "save" {
		t.Errorf("got %+v, want dispatch %s", found, dispatch)
	}
}
