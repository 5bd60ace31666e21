package apps_test

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"halfspan/e2e/apps"
	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
)

func expense(date, description, amount string) apps.Object {
	return apps.Object{"date": date, "description": description, "account": "expenses:food", "amount": amount}
}

// booked is what the journal has gained, with single spaces between its words.
func booked(books *apps.Hledger) string {
	return strings.Join(strings.Fields(strings.TrimPrefix(books.Journal(), apps.OpeningJournal)), " ")
}

func TestHledgerBooksWithinItsBudget(t *testing.T) {
	t.Parallel()
	site, books := apps.Serve(t, "hledger-web.yaml", apps.StartHledger)
	client := site.Open()

	client.Do("done", "book_expense", expense("2026-03-10", "Café supplies", "150"))
	const first = "2026-03-10 Café supplies expenses:food 150.00 USD assets:checking"
	if got := booked(books); !strings.HasPrefix(got, first) {
		t.Fatalf("booked %q", got)
	}
	journal := books.Journal()

	// The banner of the first entry is still showing, and must not pass for this one's.
	client.Do("nothing_sent nothing_sent", "book_expense", expense("2026-03-11", "", "100"))
	client.Do("failed dispatch_failed", "book_expense", expense("2026-02-31", "No such day", "100"))
	client.Start("refused budget_exceeded", "book_expense", expense("2026-03-12", "A cent too much", "100.01"))
	if books.Journal() != journal || len(site.Writes()) != 2 {
		t.Fatalf("after %d writes the books hold %q", len(site.Writes()), booked(books))
	}

	// Neither the blank entry nor the rejected one used any of the budget.
	client.Do("done", "book_expense", expense("2026-03-12", "The rest", "100"))
	if got := booked(books); !strings.Contains(got, "2026-03-12 The rest expenses:food 100.00 USD assets:checking") {
		t.Errorf("booked %q", got)
	}
}

var hledgerToken = regexp.MustCompile(`name="_token" value="([^"]+)"`)

// hledgerEntry is what the page's form would send for the browser.
func hledgerEntry(t *testing.T, browser rig.Browser, amount string) string {
	t.Helper()
	token := hledgerToken.FindStringSubmatch(browser.Send(rig.Get("/journal")).Body)
	if token == nil {
		t.Fatal("the journal page has no form")
	}
	return url.Values{
		"_formid": {"identify-add"}, "_token": token[1:], "date": {"2026-03-10"}, "description": {"Lunch"}, "submit": {""},
		"account": {"expenses:food", "assets:checking", "", ""}, "amount": {amount, "", "", ""},
	}.Encode()
}

func TestHledgerRefusesOtherWaysToBook(t *testing.T) {
	t.Parallel()
	site, books := apps.Serve(t, "hledger-web.yaml", apps.StartHledger)
	agent := rig.NewAgent(t, site.Origin)
	entry := hledgerEntry(t, agent.Browser, "1.00 USD")
	transactions := agent.Send(rig.Get("/transactions")).Body
	copied := transactions[1 : strings.Index(transactions, `},{"tcode"`)+1]
	put := apps.JSON(http.MethodPut, "/add", copied)

	for _, request := range []rig.Request{
		rig.Form("/add", entry), rig.Form("/add/", entry), rig.Form("/add?"+entry, ""), put,
		rig.Form("/add?_method=PUT", entry), rig.Get("/manage"), rig.Form("/edit/books.journal", "text="),
	} {
		site.Refuses(agent.Browser, request)
	}

	rig.Must(t, agent.Start(rig.Assignment("book_expense", expense("2026-03-10", "Lunch", "1"))))
	local := agent.Steps()
	for what, changed := range map[string]rig.Request{
		"a thousands separator": rig.Form("/add", strings.Replace(entry, "1.00+USD", "1%2C000+USD", 1)),
		"swapped accounts":      rig.Form("/add", strings.NewReplacer("expenses%3Afood", "assets%3Achecking", "assets%3Achecking", "expenses%3Afood").Replace(entry)),
		"a moved amount":        rig.Form("/add", strings.Replace(entry, "amount=1.00+USD&amount=", "amount=&amount=1.00+USD", 1)),
		"a further posting":     rig.Form("/add", entry+"&account=equity%3Aopening&amount=900+USD"),
		"a PUT":                 put,
	} {
		if _, err := agent.Clear(local, changed); protocol.AsProblem(err) == nil {
			t.Errorf("%s: got %v, want a refusal", what, err)
		}
	}
	if got := booked(books); got != "" {
		t.Fatalf("a refused request booked %q", got)
	}

	// hledger-web would book the same request twice.
	permitted := agent.Permit(rig.Assignment("book_expense", expense("2026-03-10", "Lunch", "2")), rig.Form("/add", strings.Replace(entry, "1.00+USD", "2.00+USD", 1)))
	agent.Send(permitted)
	if again := site.Refuses(agent.Browser, permitted); again.Refusal != protocol.AlreadyDispatched || strings.Count(booked(books), "Lunch") != 1 {
		t.Errorf("the repeat got %s, and the books hold %q", again.Refusal, booked(books))
	}

	person := rig.NewBrowser(t, site.Origin)
	person.Send(rig.Form("/add", hledgerEntry(t, person, "900.00 USD")))
	person.Send(put)
	if got := booked(books); slices.ContainsFunc([]string{"900.00 USD", "Opening balance"}, func(want string) bool { return !strings.Contains(got, want) }) {
		t.Errorf("a person's entries are missing from %q", got)
	}
}
