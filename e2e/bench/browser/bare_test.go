//go:build bench && linux

package browser_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
)

// runBare makes the transfer with a script that knows the bank's selectors. Like the peers, it has
// been to the sign-in page once, and reuses its tab.
func runBare(t *testing.T, browser, memo string) (s sample) {
	origin, order := newBank(t), saving(memo)
	defer endRun(t, descendants(t, nil))
	ctx, cancel := context.WithTimeout(t.Context(), callTimeout)
	defer cancel()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(browser), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	defer stopBrowser()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()
	rig.Must(t, chromedp.Do(ctx, chromedp.Navigate(origin+"/login")))
	time.Sleep(thinking)

	submit := func(button string, fields ...chromedp.Action[chromedp.Void]) {
		_, err := chromedp.RunResponse(ctx, append(fields, chromedp.Click(chromedp.CSS(button)))...)
		rig.Must(t, err)
	}
	books(t, origin, []bank.Order{order}, func() {
		began := time.Now()
		rig.Must(t, chromedp.Do(ctx, chromedp.Navigate(origin+"/login")))
		submit("main button", insert("#user", bank.User), insert("#password", bank.Password))
		submit("main a.button")
		submit("main button", chromedp.SetValue(chromedp.CSS("#from"), order.From), chromedp.SetValue(chromedp.CSS("#to"), order.To),
			insert("#amount", order.Amount), insert("#memo", order.Memo))
		submit("main button")
		s.task.waited = time.Since(began)
	})
	return s
}

// insert enters text at once. SendKeys, which the documentation shows, is many times slower.
func insert(field, text string) chromedp.Action[chromedp.Void] {
	return chromedp.Steps(chromedp.Focus(chromedp.CSS(field)), chromedp.Func(func(ctx context.Context, tab *chromedp.Target) error {
		_, err := cdp.Call(ctx, tab, input.InsertText, input.InsertTextParams{Text: text})
		return err
	}))
}
