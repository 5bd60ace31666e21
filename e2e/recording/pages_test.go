package recording_test

import (
	"io"
	"net/http"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/supervisor/browser"
	"halfspan/workflows/page"
)

const listPage = `<!doctype html><title>Orders</title>
<form method="post" action="/cancel" onsubmit="return confirm('Really?')">
<label><input type="checkbox" name="notify" value="yes"> Tell the customer</label>
<table>
<tr><td>Lamp<td><button name="order" value="lamp">Cancel</button>
<tr><td>Desk<td><button name="order" value="desk">Cancel</button>
</table></form>`

func TestARowABoxAndADialogAfterATypedAddress(t *testing.T) {
	o := newOwner(t)
	app := rig.NewApp(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			http.Redirect(w, r, "/orders", http.StatusSeeOther)
			return
		}
		_, _ = io.WriteString(w, listPage)
	}))
	o.start(app.URL+"/elsewhere", "")
	o.enter(page.Check, "[name=notify]", "true")
	rig.Must(t, o.session.Tab.Navigate(t.Context(), app.URL+"/orders"))
	o.enter(page.Check, "[name=notify]", "true")
	o.do(browser.Step{Control: "[value=desk]", Action: page.Click, AcceptDialogs: true})
	o.has(o.save("elsewhere"), `notify: {input: notify, checkbox: `, "order: desk", "{click: orders.cancel, dialog: accept, sends: cancel}")
	o.verify(freeOrigin(t), app.URL, nil)
	if got := app.Count("POST", "/cancel"); got != 2 {
		t.Errorf("the application received %d writes", got)
	}
}
