//go:build bench && linux

package commands_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"halfspan/e2e/rig"
	"halfspan/guardian/consent"
	"halfspan/guardian/protocol"
	"halfspan/store/storetest"
	"halfspan/workflows/limits"
)

const ordersFile = `site: Shop
origin: %s
upstream: %s
login: {cookies: [login]}
api:
  identity_check: POST /whoami
  credential: {header: Shop-Key, secret_env: SHOP_KEY}
operations:
  filtered: {api: true, request: GET /filtered, returns: [items.id, items.total, items.payee.name]}
  whole: {api: true, request: GET /whole, returns: all}
`

// Each call is decided and recorded, so the call that returns everything shows what is not the filter's.
func TestReturns(t *testing.T) {
	t.Setenv("SHOP_KEY", "bench-service-key-0123456789abcdef")
	const (
		item = `{"id":12345,"total":25.50,"payee":{"name":"Zoë Ames","iban":"DE89370400440532013000"},"tags":["a","b"],"note":"Rent for May"},`
		kept = `{"id":12345,"total":25.50,"payee":{"name":"Zoë Ames"}},`
	)
	for _, size := range []int{10_000, 100_000, limits.JudgedAnswer - 100} {
		list := func(each string) string { return `{"items":[` + strings.Repeat(each, size/len(item)) + `{}]}` }
		answers := map[string]string{"/whoami": `{"subject":"zoe"}`, "/whole": list(item), "/filtered": list(item)}
		origin, api := serveAPI(t, upstream(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, answers[r.URL.Path])
		}))
		for _, call := range []struct{ name, want string }{{"whole", list(item)}, {"filtered", list(kept)}} {
			measure(fmt.Sprintf("API call, %d kB, %s", size/1000, call.name), 5**rounds, func() (time.Duration, string) {
				began := time.Now()
				response, err := api.Get(origin + "/" + call.name)
				rig.Must(t, err)
				defer response.Body.Close()
				got, err := io.ReadAll(response.Body)
				took := time.Since(began)
				if err != nil || string(got) != call.want {
					t.Fatalf("%v, %s: %.200s", err, response.Status, got)
				}
				return took, ""
			})
		}
	}
}

// serveAPI returns a client that a person has allowed to make both calls.
func serveAPI(t *testing.T, app string) (origin string, api *http.Client) {
	t.Setenv("DATABASE_URL", storetest.URL(t))
	origin, data := "http://"+rig.FreeAddress(t), t.TempDir()
	serve(t, origin, fileOf(t, "site.yaml", fmt.Sprintf(ordersFile, origin, app)), data)
	var agent struct{ Credential string }
	administer(t, data, &agent, "agents", "register", origin, "Bench")
	asked, err := protocol.NewClient(origin, nil).Agent(agent.Credential).AskConsent(t.Context(), protocol.Scope{Operations: []string{"filtered", "whole"}})
	rig.Must(t, err)
	_, err = consent.Give(t.Context(), http.DefaultClient, asked.Next.URL)
	rig.Must(t, err)
	return origin, &http.Client{Transport: &protocol.Transport{Origin: origin, Credential: agent.Credential, Delegation: asked.Next.Delegation}}
}
