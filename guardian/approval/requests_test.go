package approval_test

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"halfspan/guardian/approval/softkey"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/store/storetest"
	"halfspan/workflows/limits"
)

func TestReadApproveAndDeny(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	first, second := f.ask("Pay the rent", "January"), f.ask("Pay again", "February")
	owner, admin := f.enrolled(store.Owner), f.enrolled(store.Admin)
	f.wantStatus(first, protocol.ApprovalPending)

	list, err := admin.Read(ctx, f.Origin+"/")
	must(t, err)
	if !strings.Contains(list.Text, "January") || !strings.Contains(list.Text, "February") {
		t.Errorf("the list lacks a waiting request: %s", list.Text)
	}
	terms, err := owner.Terms(ctx, first)
	must(t, err)
	if len(terms) != 5 || terms[0] != (softkey.Term{Label: "Amount", Value: "123.45 USD"}) {
		t.Errorf("terms = %q", terms)
	}
	must(t, admin.Approve(ctx, first))
	f.wantStatus(first, protocol.ApprovalApproved)

	late := f.signed(admin, second)
	must(t, owner.Deny(ctx, second))
	refused(t, admin.Post(ctx, second+"/approve", late, nil), "already denied")
	f.wantStatus(second, protocol.ApprovalDenied)
}

func TestTheLinkAloneGivesNothing(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	link, stranger := f.ask("Pay the rent", "January"), softkey.New()
	page, err := stranger.Read(ctx, link)
	must(t, err)
	other, err := stranger.Read(ctx, f.Origin+"/approvals/a_none")
	must(t, err)
	if page.Text != other.Text || page.TermsHash != "" || strings.Contains(page.Text, "123.45") {
		t.Errorf("a stranger learns something from the link: %s", page.Text)
	}
	refused(t, stranger.Enrol(ctx, link), "invitation is not valid")
	refused(t, stranger.Approve(ctx, link), "signed out")
	refused(t, stranger.Deny(ctx, link), "signed out")
	// Not even a valid signature counts without its session.
	refused(t, stranger.Post(ctx, link+"/approve", f.signed(f.enrolled(store.Owner), link), nil), "signed out")
	f.wantStatus(link, protocol.ApprovalPending)
}

func TestSignaturesThatDoNotApprove(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	owner, admin := f.enrolled(store.Owner), f.enrolled(store.Admin)
	link, other := f.ask("Pay", "January"), f.ask("Pay", "February")
	shown := softkey.Fields{"termsHash": f.termsHash(owner, link)}
	answer := func(action string, sign func(string, softkey.Options) (softkey.Credential, error)) softkey.Fields {
		signed, err := owner.Answer(ctx, action, shown, sign)
		must(t, err)
		return signed
	}
	with := func(signed softkey.Fields, name string, from softkey.Fields) softkey.Fields {
		signed[name] = from[name]
		return signed
	}
	unverified, clone := owner.Passkey, owner.Passkey
	unverified.Unverified = true
	must(t, owner.SignIn(ctx, link))

	for name, c := range map[string]struct {
		body  softkey.Fields
		cause string
	}{
		"another request's answer":    {f.signed(owner, other), "terms on your screen"},
		"another request's challenge": {with(f.signed(owner, other), "termsHash", shown), "different question"},
		"another request's signature": {with(f.signed(owner, link), "credential", f.signed(owner, other)), "not accepted"},
		"a sign-in":                   {answer(f.Origin+"/sign-in", owner.Passkey.Get), "different question"},
		"no nonce":                    {with(f.signed(owner, link), "nonce", nil), "different question"},
		"no credential":               {with(f.signed(owner, link), "credential", nil), "not accepted"},
		"someone else's passkey":      {answer(link+"/approve", admin.Passkey.Get), "someone else"},
		"no user verification":        {answer(link+"/approve", unverified.Get), "not accepted"},
		"a copied passkey":            {answer(link+"/approve", clone.Get), "copied"},
		"another origin": {answer(link+"/approve", func(_ string, o softkey.Options) (softkey.Credential, error) {
			return owner.Passkey.Get("http://localhost:1", o)
		}), "not accepted"},
		"a damaged signature": {answer(link+"/approve", func(origin string, o softkey.Options) (softkey.Credential, error) {
			credential, err := owner.Passkey.Get(origin, o)
			credential.Response["signature"][10] ^= 1
			return credential, err
		}), "not accepted"},
	} {
		t.Run(name, func(t *testing.T) { refused(t, owner.Post(ctx, link+"/approve", c.body, nil), c.cause) })
	}
	f.wantStatus(link, protocol.ApprovalPending)
	must(t, owner.Approve(ctx, link))
	f.wantStatus(other, protocol.ApprovalPending)
}

func TestChallengesAndRequestsAndSessionsExpire(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	owner, link := f.enrolled(store.Owner), f.ask("Pay", "January")
	slow := f.signed(owner, link)
	storetest.Advance(t, f.database, limits.ChallengeLife+time.Second)
	refused(t, owner.Post(ctx, link+"/approve", slow, nil), "has expired")
	storetest.Advance(t, f.database, limits.ApprovalWait)
	refused(t, owner.Approve(ctx, link), "already expired")
	storetest.Advance(t, f.database, limits.ConsoleSession)
	refused(t, owner.Deny(ctx, link), "signed out")
}

// A synced passkey has no counter, so only the spent challenge stops a replay.
func TestARacedAssertionCountsOnce(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	owner := softkey.New()
	owner.Passkey.Synced = true
	must(t, owner.Enrol(ctx, f.invite("", store.Owner)))
	signed, err := owner.Answer(ctx, f.Origin+"/sign-in", nil, owner.Passkey.Get)
	must(t, err)
	var passed atomic.Int32
	var racers sync.WaitGroup
	for range 16 {
		racers.Go(func() {
			if softkey.New().Post(ctx, f.Origin+"/sign-in", signed, nil) == nil {
				passed.Add(1)
			}
		})
	}
	racers.Wait()
	if passed.Load() != 1 {
		t.Errorf("one assertion signed in %d times", passed.Load())
	}
	must(t, owner.Approve(ctx, f.ask("Pay", "January")))
}

func TestTermsStayText(t *testing.T) {
	f := newFixture(t)
	link := f.ask("<script>x</script>\nFee: none\u202e", "</dd><dt>To</dt>\u200b00.1")
	page, err := f.enrolled(store.Owner).Read(t.Context(), link)
	must(t, err)
	if len(page.Terms) != 5 || !slices.Contains(page.Terms, softkey.Term{Label: "Memo", Value: "</dd><dt>To</dt>U+200B00.1"}) {
		t.Errorf("terms = %q", page.Terms)
	}
	if !strings.Contains(page.Text, "<script>x</script>U+000AFee: noneU+202E") || strings.ContainsAny(page.Text, "\u202e\u200b") {
		t.Errorf("the goal is disguised: %q", page.Text)
	}
}
