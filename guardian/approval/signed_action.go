package approval

import (
	"encoding/json"
	"net/http"
	"strings"

	"halfspan/guardian/evidence"
	"halfspan/store"
)

// challengePath follows the path of an action that takes a passkey, and gives its prompt.
const challengePath = "/challenge"

// A Signature is a person's, with the passkey's answer that proved it.
type Signature struct {
	By store.Person
	evidence.Assertion
}

// Actor is a person as the evidence names them.
func Actor(p store.Person) evidence.Person { return evidence.Person{ID: p.ID, Name: p.Name} }

// SignedAction adds an Action that takes a fresh signature by the signed-in person, good once, and only
// for its own path and order. The order is the JSON body, less the passkey's answer. check, if there
// is one, runs before the passkey is asked, and again before its answer is taken.
func SignedAction[Order any](c *Console, pattern string,
	check func(*http.Request, store.Person, Order) error, act func(*http.Request, Order, Signature) (any, error),
) {
	read := func(r *http.Request, path string, by store.Person) (order Order, answer reply, p purpose, err error) {
		if err = decode(r, &order, &answer); err == nil && check != nil {
			err = check(r, by, order)
		}
		if err != nil {
			return order, answer, p, err
		}
		p = purpose{Path: path, Person: by.ID}
		if approving, ok := any(order).(approvalOrder); ok {
			p.TermsHash = approving.termsHash()
		}
		p.Order, err = json.Marshal(order)
		return order, answer, p, err
	}
	c.Action(pattern+challengePath, func(r *http.Request, by store.Person) (any, error) {
		_, _, p, err := read(r, strings.TrimSuffix(r.URL.Path, challengePath), by)
		if err != nil {
			return nil, err
		}
		return c.askSignature(r.Context(), p)
	})
	c.Action(pattern, func(r *http.Request, by store.Person) (any, error) {
		order, answer, p, err := read(r, r.URL.Path, by)
		if err != nil {
			return nil, err
		}
		signature, err := c.checkSignature(r.Context(), p, answer)
		if err != nil {
			return nil, err
		}
		return act(r, order, signature)
	})
}
