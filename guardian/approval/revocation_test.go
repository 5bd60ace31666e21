package approval_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/webauthn"
	"github.com/chromedp/chromedp"

	"halfspan/guardian/approval"
	"halfspan/guardian/approval/softkey"
	"halfspan/store"
	"halfspan/workflows/limits"
)

// sign does a console action that takes a fresh signature.
func (f *fixture) sign(by *softkey.Owner, path string, body softkey.Fields, answer any) error {
	signed, err := by.Answer(f.t.Context(), f.Origin+path, body, by.Passkey.Get)
	if err != nil {
		return err
	}
	return by.Post(f.t.Context(), f.Origin+path, signed, answer)
}

func (f *fixture) revoke(by *softkey.Owner, id string) error {
	return f.sign(by, "/revocations", softkey.Fields{"id": id}, nil)
}

func (f *fixture) anotherDevice(person *softkey.Owner) (*softkey.Owner, error) {
	var invitation approval.Invitation
	must(f.t, f.sign(person, "/passkeys", nil, &invitation))
	device := softkey.New()
	return device, device.Enrol(f.t.Context(), invitation.URL)
}

func (f *fixture) people() []store.Member {
	people, err := f.Store.People(f.t.Context())
	must(f.t, err)
	return people
}

func TestRevokingAPasskeyEndsWhatItsPersonHadOpen(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	lost := f.enrolled(store.Owner)
	refused(t, lost.Post(ctx, f.Origin+"/passkeys", nil, nil), "different question")
	spare, err := f.anotherDevice(lost)
	must(t, err)
	keys := f.people()[0].Passkeys
	if len(keys) != 2 || keys[0].LastUsedAt == nil || keys[1].LastUsedAt != nil {
		t.Fatalf("the passkeys are %+v, want a used one and a new one", keys)
	}
	var friend, third approval.Invitation
	must(t, f.sign(lost, "/invitations", softkey.Fields{"name": "Friend"}, &friend))
	must(t, f.sign(lost, "/passkeys", nil, &third))

	signed, err := spare.Answer(ctx, f.Origin+"/revocations", softkey.Fields{"id": keys[0].ID}, spare.Passkey.Get)
	must(t, err)
	signed["id"] = keys[1].ID
	refused(t, spare.Post(ctx, f.Origin+"/revocations", signed, nil), "different question")
	must(t, f.revoke(spare, keys[0].ID))

	refused(t, f.revoke(lost, keys[1].ID), "signed out")
	refused(t, f.revoke(spare, keys[1].ID), "signed out")
	refused(t, lost.SignIn(ctx, f.Origin), "does not know that passkey")
	refused(t, softkey.New().Enrol(ctx, friend.URL), "invitation is not valid")
	refused(t, softkey.New().Enrol(ctx, third.URL), "invitation is not valid")
	must(t, spare.SignIn(ctx, f.Origin))
	refused(t, f.revoke(spare, keys[1].ID), "leave no owner")
	if got := f.count(`evidence e WHERE e::text LIKE '%"revocation"%' || $1 || '%'`, keys[0].ID); got != 1 {
		t.Errorf("the evidence has %d records of the revocation", got)
	}
}

func TestOnlyAnOwnerRemovesOthers(t *testing.T) {
	f := newFixture(t)
	owner, admin, leaver := f.enrolled(store.Owner), f.enrolled(store.Admin), f.enrolled(store.Admin)
	people := f.people()
	refused(t, f.revoke(admin, people[2].ID), "Only an owner")
	refused(t, f.revoke(admin, people[0].Passkeys[0].ID), "Only an owner")
	must(t, f.revoke(leaver, people[2].ID))
	must(t, f.revoke(owner, people[1].ID))
	refused(t, f.revoke(owner, people[1].ID), "already gone")
	refused(t, f.revoke(owner, people[0].ID), "leave no owner")
	if f.count("people") != 1 || f.count("passkeys") != 1 || f.count("console_sessions") != 1 {
		t.Errorf("more than the owner is left: %+v", f.people())
	}
}

func TestTwoOwnersCannotRemoveEachOther(t *testing.T) {
	f := newFixture(t)
	owners, people := []*softkey.Owner{f.enrolled(store.Owner), f.enrolled(store.Owner)}, f.people()
	var racers sync.WaitGroup
	for i, owner := range owners {
		racers.Go(func() { _ = f.revoke(owner, people[1-i].ID) })
	}
	racers.Wait()
	if left := f.count("people"); left != 1 {
		t.Errorf("%d owners are left", left)
	}
}

func TestRemovingTheLastOwnerRevivesNoOldInvitation(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	unused, err := approval.Invite(ctx, f.Options, approval.Invitee{})
	must(t, err)
	f.enrolled(store.Owner)
	what := store.Revocation{ID: f.people()[0].ID}
	if _, err := approval.Revoke(ctx, f.Options, what, "Stolen."); !errors.Is(err, store.ErrLastOwner) {
		t.Fatalf("got %v, want ErrLastOwner", err)
	}
	what.EvenLastOwner = true
	_, err = approval.Revoke(ctx, f.Options, what, "Stolen.")
	must(t, err)
	refused(t, softkey.New().Enrol(ctx, unused.URL), "invitation is not valid")
}

func TestPasskeysAreBounded(t *testing.T) {
	f := newFixture(t)
	owner := f.enrolled(store.Owner)
	for range limits.PasskeysPerPerson - 1 {
		_, err := f.anotherDevice(owner)
		must(t, err)
	}
	_, err := f.anotherDevice(owner)
	refused(t, err, "Revoke one first")
}

func TestAPersonManagesPasskeysInTheBrowser(t *testing.T) {
	f := newFixture(t)
	b := newTab(t)
	b.do(chromedp.Navigate(f.invite("Day desk", store.Owner)))
	b.press("Create passkey", "Signed in as Day desk")
	must(t, softkey.New().Enrol(t.Context(), f.invite("Night desk", store.Admin)))

	b.do(chromedp.Navigate(f.Origin+approval.PeoplePath), button("Add a passkey"), chromedp.WaitVisible(chromedp.ID("alert")))
	b.wantText("already holds a passkey")

	// The person signs on this device, and then picks a security key for the new passkey.
	_, err := chromedp.Call(b.ctx, webauthn.AddVirtualAuthenticator, webauthn.AddVirtualAuthenticatorParams{
		Options: &webauthn.VirtualAuthenticatorOptions{
			Protocol: webauthn.AuthenticatorProtocolCtap2, Transport: webauthn.AuthenticatorTransportUsb,
			HasResidentKey: true, HasUserVerification: true, IsUserVerified: true, AutomaticPresenceSimulation: true,
		},
	})
	must(t, err)
	evaluate[bool](b, `(() => {
		const get = navigator.credentials.get.bind(navigator.credentials), create = navigator.credentials.create.bind(navigator.credentials);
		navigator.credentials.get = (o) => (o.publicKey.allowCredentials.forEach((c) => (c.transports = ["internal"])), get(o));
		navigator.credentials.create = (o) => ((o.publicKey.authenticatorSelection.authenticatorAttachment = "cross-platform"), create(o));
		return true;
	})()`)
	b.press("Add a passkey", "Revoke")
	b.wantText("Last used")
	b.inspect("passkeys")
	keys := f.people()[0].Passkeys

	b.press("Remove Night desk", "Day desk")
	b.do(chromedp.WaitVisible(chromedp.ID("name")))
	b.press("Revoke", "Confirm who you are")
	if people := f.people(); len(people) != 1 || len(people[0].Passkeys) != 1 || people[0].Passkeys[0].ID != keys[1].ID {
		t.Errorf("left are %+v, want only the second passkey of Day desk", people)
	}
}
