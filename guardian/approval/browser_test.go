package approval_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/webauthn"
	"github.com/chromedp/chromedp"

	"halfspan/guardian/approval"
	"halfspan/guardian/approval/softkey"
	"halfspan/guardian/protocol"
)

// A tab is a person's own Chromium, with a virtual authenticator.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func newTab(t *testing.T) tab {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := tab{t, ctx}
	b.do(chromedp.Navigate("about:blank"))
	_, err := chromedp.Call(ctx, webauthn.Enable, webauthn.EnableParams{})
	must(t, err)
	_, err = chromedp.Call(ctx, webauthn.AddVirtualAuthenticator, webauthn.AddVirtualAuthenticatorParams{
		Options: &webauthn.VirtualAuthenticatorOptions{
			Protocol: webauthn.AuthenticatorProtocolCtap2, Transport: webauthn.AuthenticatorTransportInternal,
			HasResidentKey: true, HasUserVerification: true, IsUserVerified: true, AutomaticPresenceSimulation: true,
		},
	})
	must(t, err)
	return b
}

func (b tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, actions...))
}

func button(name string) chromedp.Action[chromedp.Void] {
	return chromedp.Click(fmt.Sprintf(`//button[.=%q]`, name))
}

// press clicks a button that leads to a new page, which must then hold want.
func (b tab) press(name, want string) {
	b.t.Helper()
	_, err := chromedp.Run(b.ctx, chromedp.WaitEvent(page.LoadEventFired, nil, button(name)))
	must(b.t, err)
	b.wantText(want)
}

func (b tab) wantText(want string) {
	b.t.Helper()
	if text := evaluate[string](b, "document.body.innerText"); !strings.Contains(text, want) {
		b.t.Fatalf("the page does not say %q:\n%s", want, text)
	}
}

func evaluate[T any](b tab, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	must(b.t, err)
	return value
}

// inspect checks that the page fits a phone and a desktop. go test -artifacts keeps the screenshots.
func (b tab) inspect(name string) {
	b.t.Helper()
	for scheme, width := range map[string]int64{"dark": 360, "light": 1100} {
		b.do(chromedp.EmulateViewport(width, 700))
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		must(b.t, err)
		if got := evaluate[int64](b, "document.documentElement.scrollWidth"); got > width {
			b.t.Errorf("%s is %d pixels wide on a screen of %d", name, got, width)
		}
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		must(b.t, err)
		must(b.t, os.WriteFile(filepath.Join(b.t.ArtifactDir(), name+"-"+scheme+".png"), picture, 0o600))
	}
}

func TestAPersonClicksTheRealButtons(t *testing.T) {
	f := newFixture(t)
	b, link := newTab(t), f.ask("Pay January's rent to the landlord.", "Flat 4, January")
	invitation, err := approval.Invite(t.Context(), f.Options, approval.Invitee{})
	must(t, err)

	b.do(chromedp.Navigate(link), button("Create passkey"), chromedp.WaitVisible(chromedp.ID("alert")))
	b.wantText("takes an invitation")
	b.inspect("stranger")

	b.do(chromedp.Navigate(invitation.URL))
	b.inspect("invitation")
	b.do(chromedp.Navigate(link))
	b.press("Create passkey", "123.45 USD")
	f.wantStatus(link, protocol.ApprovalPending)

	b.press("Sign out", "Confirm who you are")
	b.do(chromedp.Navigate(link))
	b.press("Sign in", "123.45 USD")
	b.inspect("request")
	f.wantStatus(link, protocol.ApprovalPending)
	b.press("Approve", "Approved.")
	f.wantStatus(link, protocol.ApprovalApproved)

	link = f.ask("<b>Safe</b>\nFee: \u202e00.1", "\u200b00.1 "+strings.Repeat("W", 120))
	b.do(chromedp.Navigate(link))
	b.press("Deny", "Denied.")
	b.inspect("denied")
	f.wantStatus(link, protocol.ApprovalDenied)

	b.do(chromedp.Navigate(f.Origin+approval.PeoplePath), chromedp.SendKeys(chromedp.ID("name"), "Night desk"),
		button("Invite"), chromedp.WaitVisible(chromedp.ID("link")))
	b.inspect("people")
	invite := evaluate[string](b, `document.getElementById("link").value`)
	f.ask("Pay February's rent.", "Flat 4, February")
	b.do(chromedp.Navigate(invite))
	b.press("Create passkey", "Signed in as Night desk (admin)")
	b.inspect("waiting")
	refused(t, softkey.New().Enrol(t.Context(), invite), "invitation is not valid")
}
