package recording_test

import (
	"io"
	"os"
	"strings"
	"testing"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
	"halfspan/supervisor/record"
	"halfspan/workflows/page"
)

var bankSecrets = map[string]string{"user": bank.User, "password": bank.Password}

func (o *owner) transfer(address, workflow, amount string, passwords ...string) string {
	o.start(address, workflow)
	for _, password := range passwords {
		o.enter(page.Fill, "[name=user]", bank.User)
		o.enter(page.Fill, "[name=password]", password)
		o.enter(page.Press, "[name=password]", "Enter")
	}
	o.click("main a[href='/transfers/new']")
	o.enter(page.Fill, "#amount", "1")
	o.enter(page.Select, "#from", "checking")
	o.enter(page.Select, "#to", "savings")
	o.enter(page.Fill, "#amount", amount)
	o.enter(page.Fill, "#memo", "Rainy day")
	o.click(".actions button")
	o.click(".actions button")
	cookies, err := o.session.Tab.Cookies(o.t.Context(), address)
	rig.Must(o.t, err)
	for _, cookie := range cookies {
		passwords = append(passwords, cookie.Value)
	}
	return o.save(passwords...)
}

func TestABankTransferVerifiesAsRecorded(t *testing.T) {
	o := newOwner(t)
	books := bank.New(bank.Options{})
	app := rig.NewApp(t, books)
	text := o.transfer(app.URL, "", "25.00", "a-mistyped-one", bank.Password)
	o.has(text, "cookies: [bank_session]", "secret: password}", "amount: {input: amount}", "csrf: {opaque: 128} # DECIDE",
		"{role: button, name: Confirm transfer}", "sends: confirm_transfer}", `succeeds: {status: 303, location: "/transfers/{transfer_id}"}`)
	if strings.Count(text, "input: amount}") != 3 {
		t.Error("the amount is not entered once and sent twice")
	}
	o.verify(freeOrigin(t), app.URL, bankSecrets)
	if got := len(books.Ledger()); got != 2 {
		t.Errorf("the bank has %d transfers, and not the recorded one and the verified one", got)
	}
}

func TestASecondRecordingOnlyAdds(t *testing.T) {
	o := newOwner(t)
	app := rig.NewApp(t, bank.New(bank.Options{}))
	o.transfer(app.URL, "first", "25.00", bank.Password)
	o.edit("routes:", "# Checked by accounting.\nroutes:", "{label: Memo}", `{css: "#memo"} # Its label is translated.`)
	before := o.read()
	after := o.transfer(app.URL, "second", "7.50", bank.Password)
	added, kept := strings.CutPrefix(after, before)
	if !kept {
		t.Fatalf("the file was:\n%s", before)
	}
	o.has(added, "second:", "sends: confirm_transfer}", `amount: "7.50"`)
	o.verify(freeOrigin(t), app.URL, bankSecrets)
}

func TestAHandWrittenFileIsReusedAndNeverLost(t *testing.T) {
	o := newOwner(t)
	app := rig.NewApp(t, bank.New(bank.Options{}))
	rig.Must(t, os.WriteFile(o.file, bank.SiteFile, 0o600))
	if _, err := record.Start(t.Context(), record.Options{URL: app.URL, File: o.file, Workflow: "transfer"}); err == nil {
		t.Error("a workflow's name was taken twice")
	}
	o.start(app.URL, "")
	if err := o.session.Save(io.Discard); err == nil || o.read() != string(bank.SiteFile) {
		t.Errorf("an empty recording gave %v, or changed the file", err)
	}
	added, kept := strings.CutPrefix(strings.Join(strings.Fields(o.transfer(app.URL, "again", "7.50", bank.Password)), " "), strings.Join(strings.Fields(string(bank.SiteFile)), " "))
	if !kept {
		t.Error("more than white space changed in what was there")
	}
	o.has(added, "{fill: transfer_form.amount, input: amount}", "{click: transfer_review.confirm, sends: transfer}", "sends: preview_transfer}")
}
