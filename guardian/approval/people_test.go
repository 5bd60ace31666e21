package approval_test

import (
	"errors"
	"net/url"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"halfspan/guardian/approval"
	"halfspan/guardian/approval/softkey"
	"halfspan/store"
	"halfspan/store/storetest"
	"halfspan/workflows/limits"
)

func TestAnInvitationIsSpentOnlyByItsPasskey(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	invite, stale, person := f.invite("", store.Owner), f.invite("", store.Admin), softkey.New()
	_, err := person.Read(ctx, invite)
	must(t, err)
	person.Passkey.Unverified = true
	refused(t, person.Enrol(ctx, invite), "not accepted")
	person.Passkey.Unverified = false
	pasted := " <" + strings.Replace(invite, path.Base(invite), strings.ToUpper(path.Base(invite)), 1) + "/>\r\n"
	signed, err := person.Answer(ctx, f.Origin+"/enrol", softkey.Fields{"invitation": pasted}, person.Passkey.Create)
	must(t, err)
	signed["invitation"] = stale
	refused(t, person.Post(ctx, f.Origin+"/enrol", signed, nil), "different question")
	signed["invitation"] = pasted
	must(t, person.Post(ctx, f.Origin+"/enrol", signed, nil))

	refused(t, softkey.New().Post(ctx, f.Origin+"/enrol", signed, nil), "invitation is not valid")
	refused(t, softkey.New().Enrol(ctx, invite), "invitation is not valid")
	storetest.Advance(t, f.database, limits.InvitationLife+time.Second)
	refused(t, softkey.New().Enrol(ctx, stale), "invitation is not valid")
}

func TestOnlyTheFirstOwnerComesFree(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	var invites []string
	for range 6 {
		invitation, err := approval.Invite(ctx, f.Options, approval.Invitee{})
		must(t, err)
		invites = append(invites, invitation.URL)
	}
	var racers sync.WaitGroup
	for _, invite := range invites {
		racers.Go(func() { _ = softkey.New().Enrol(ctx, invite) })
	}
	racers.Wait()
	if people := f.count("people"); people != 1 {
		t.Errorf("%d people enrolled without an owner's passkey", people)
	}
	if _, err := approval.Invite(ctx, f.Options, approval.Invitee{}); !errors.Is(err, approval.ErrOwnerExists) {
		t.Errorf("a further free invitation gave %v", err)
	}
	_, err := approval.Recover(ctx, f.Options, approval.Invitee{}, " ")
	refused(t, err, "needs a reason")
	_, err = approval.Recover(ctx, f.Options, approval.Invitee{Role: "root"}, "Lost.")
	refused(t, err, "owner or admin")
	f.enrolled(store.Owner)
	for kind, want := range map[string]int{"invitation": 6, "recovery": 1, "enrolment": 2} {
		if got := f.count(`evidence e WHERE e::text LIKE '%"' || $1 || '"%'`, kind); got != want {
			t.Errorf("the evidence has %d records of %s, want %d", got, kind, want)
		}
	}
}

func TestAnOwnerInvitesWithAFreshSignature(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	owner, action := softkey.New(), f.Origin+"/invitations"
	owner.Passkey.Synced = true
	must(t, owner.Enrol(ctx, f.invite("", store.Owner)))
	who := softkey.Fields{"name": "Night desk", "role": "admin"}
	refused(t, owner.Post(ctx, action, who, nil), "different question")
	signed, err := owner.Answer(ctx, action, who, owner.Passkey.Get)
	must(t, err)
	signed["role"] = "owner"
	refused(t, owner.Post(ctx, action, signed, nil), "different question")
	signed["role"] = "admin"
	var invitation approval.Invitation
	must(t, owner.Post(ctx, action, signed, &invitation))
	refused(t, owner.Post(ctx, action, signed, nil), "already answered")

	admin := softkey.New()
	must(t, admin.Enrol(ctx, invitation.URL))
	_, err = admin.Answer(ctx, action, who, admin.Passkey.Get)
	refused(t, err, "Only an owner")
}

func TestSessionsAreBoundedAndEndOnSignOut(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	owner := f.enrolled(store.Owner)
	for range limits.ConsoleSessionsPerPerson + 2 {
		must(t, owner.SignIn(ctx, f.Origin))
	}
	if got := f.count("console_sessions"); got != limits.ConsoleSessionsPerPerson {
		t.Errorf("one person has %d sessions", got)
	}
	origin, err := url.Parse(f.Origin)
	must(t, err)
	cookies := owner.Client.Jar.Cookies(origin)
	if f.count(`console_sessions WHERE token_hash = sha256($1)`, []byte(cookies[0].Value)) != 1 {
		t.Error("the session is not kept as its token's hash")
	}
	must(t, owner.Post(ctx, f.Origin+"/sign-out", nil, nil))
	owner.Client.Jar.SetCookies(origin, cookies)
	refused(t, owner.Deny(ctx, f.ask("Pay", "January")), "signed out")
}

func TestStrangersWriteNothing(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	stranger := softkey.New()
	_, err := stranger.Passkey.Create(f.Origin, softkey.Options{})
	must(t, err)
	refused(t, stranger.SignIn(ctx, f.Origin), "does not know that passkey")
	refused(t, stranger.Enrol(ctx, f.Origin+"/invite/guess"), "invitation is not valid")
	refused(t, stranger.Post(ctx, f.Origin+"/sign-in", softkey.Fields{"nonce": strings.Repeat("A", limits.ConsoleBody)}, nil), "at most")
	for _, table := range []string{"spent_challenges", "console_sessions", "people", "passkeys", "invitations"} {
		if rows := f.count(table); rows != 0 {
			t.Errorf("%s has %d rows", table, rows)
		}
	}
}
