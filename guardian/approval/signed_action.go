package approval

import (
	"encoding/json"
	"net/http"

	"halfspan/guardian/evidence"
	"halfspan/store"
)

// An Order is the body of a signed action. Check refuses a bad one before the passkey is asked.
type Order interface{ Check() error }

// SignedAction adds an Action that takes a fresh signature, good only for its own path and order.
func SignedAction[O Order](c *Console, pattern string, act func(*http.Request, O, evidence.Person) error) {
	SignedAnswer(c, pattern, func(r *http.Request, order O, by evidence.Person) (any, error) { return struct{}{}, act(r, order, by) })
}

// SignedAnswer is a SignedAction that has something to tell the signer.
func SignedAnswer[O Order](c *Console, pattern string, act func(*http.Request, O, evidence.Person) (any, error)) {
	read := func(r *http.Request, path string, by store.Person) (order O, answer reply, p purpose, err error) {
		body, err := Decode[struct {
			reply
			Order O `json:"order"`
		}](r)
		if err == nil {
			err = body.Order.Check()
		}
		if err != nil {
			return order, answer, p, err
		}
		about, err := json.Marshal(body.Order)
		return body.Order, body.reply, purpose{Kind: path, Person: by.ID, About: string(about)}, err
	}
	const challenge = "/challenge"
	c.Action(pattern+challenge, func(r *http.Request, by store.Person) (any, error) {
		_, _, p, err := read(r, r.URL.Path[:len(r.URL.Path)-len(challenge)], by)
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
		signer, _, err := c.checkSignature(r.Context(), p, answer)
		if err != nil {
			return nil, err
		}
		return act(r, order, evidence.Person{ID: signer.ID, Name: signer.Name})
	})
}
