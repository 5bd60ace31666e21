package bank_test

import (
	"net/http"
	"testing"

	"halfspan/e2e/bank"
	"halfspan/workflows"
)

func TestAPI(t *testing.T) {
	t.Parallel()
	as := func(key, user string) http.Header {
		return http.Header{bank.ServiceKeyHeader: {key}, "Halfspan-Subject": {user}}
	}
	visit(t, bank.New(bank.Options{})).expect(http.MethodGet, "/api/accounts", as("", bank.User), "", http.StatusUnauthorized, "service key")

	b := bank.New(bank.Options{ServiceKey: "key"})
	v, second := visit(t, b), as("key", bank.SecondUser)
	v.expect(http.MethodGet, "/api/accounts", as("other", bank.User), "", http.StatusUnauthorized, "service key")
	v.expect(http.MethodGet, "/api/accounts", as("key", "nobody"), "", http.StatusForbidden, "no customer")
	v.expect(http.MethodPost, "/api/transfers", second, `{"from":"checking","to":"savings","amount":1e2}`, http.StatusUnprocessableEntity, "dollars and cents")
	v.expect(http.MethodPost, "/api/transfers", second, `{"from":"checking","to":"landlord","amount":25}`, http.StatusCreated, bank.NumberPrefix+"2280")
	v.expect(http.MethodPost, "/api/transfers", second, `{"from":"checking","to":"landlord","amount":"0.10"}`, http.StatusCreated, `"amount":0.10`)
	v.expect(http.MethodGet, "/api/accounts", second, "", http.StatusOK, `"balance":4974.90`)
	v.expect(http.MethodGet, "/api/accounts", as("key", bank.User), "", http.StatusOK, `"`+bank.User+bank.EmailDomain)
	if ledger := b.Ledger(); len(ledger) != 2 || ledger[0].Customer != bank.SecondUser {
		t.Fatalf("ledger: %+v", ledger)
	}
}

func TestOnlyALoginNamesWhoConsents(t *testing.T) {
	t.Parallel()
	v := visit(t, bank.New(bank.Options{}))
	ask := func(operation string, status int, text string) {
		t.Helper()
		body := `{"operation":"` + operation + `","subject":"second-customer","inputs":{"from":"checking","to":"savings","amount":"1"}}`
		v.expect(http.MethodPost, "/halfspan/quote", http.Header{}, body, status, text)
	}
	ask("consent", http.StatusUnauthorized, "not signed in")
	ask("pay", http.StatusOK, `"subject":"second-customer"`)
	v.signIn()
	ask("consent", http.StatusOK, `{"subject":"customer"}`)
}

func TestTheSiteFileWithAPIKeepsTheWorkflow(t *testing.T) {
	t.Parallel()
	site, err := workflows.Parse("site.yaml", bank.SiteFileWithAPI(), workflows.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if site.API.CredentialEnv != bank.ServiceKeyVariable || site.Operations["pay"].Call == nil || site.Operations["transfer"].Call != nil {
		t.Errorf("the site is %+v", site)
	}
}
