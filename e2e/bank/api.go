package bank

import (
	"encoding/json"
	"net/http"
)

// The headers of a call to the JSON API.
const (
	ServiceKeyHeader = "Bank-Service-Key"
	subjectHeader    = "Halfspan-Subject"
)

type object = map[string]any

// forCustomer admits the holder of the service key, who may act for any customer.
func (b *Bank) forCustomer(handle func(w http.ResponseWriter, r *http.Request, user string)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch user := r.Header.Get(subjectHeader); {
		case b.serviceKey == "" || !same(r.Header.Get(ServiceKeyHeader), b.serviceKey):
			writeJSON(w, http.StatusUnauthorized, object{"error": "The call does not carry the service key."})
		case b.customers[user] == nil:
			writeJSON(w, http.StatusForbidden, object{"error": "The call names no customer."})
		default:
			handle(w, r, user)
		}
	}
}

func (b *Bank) listAccounts(w http.ResponseWriter, _ *http.Request, user string) {
	holdings, _ := b.statement(user)
	var accounts []object
	for _, h := range holdings {
		described := describeAccount(h.account)
		described["balance"], described["holders"] = json.Number(h.Balance), []object{describeCustomer(user)}
		accounts = append(accounts, described)
	}
	writeJSON(w, http.StatusOK, object{"customer": describeCustomer(user), "accounts": accounts})
}

func (b *Bank) postTransfer(w http.ResponseWriter, r *http.Request, user string) {
	var asked struct {
		Order
		Amount json.Number `json:"amount"` // a number, or a string that holds one
	}
	if json.NewDecoder(r.Body).Decode(&asked) != nil {
		writeJSON(w, http.StatusUnprocessableEntity, object{"error": "The body does not describe a transfer."})
		return
	}
	asked.Order.Amount = asked.Amount.String()
	t, refusal := b.book(user, asked.Order)
	if refusal != "" {
		writeJSON(w, http.StatusUnprocessableEntity, object{"error": refusal, "customer": describeCustomer(user)})
		return
	}
	writeJSON(w, http.StatusCreated, object{
		"id": t.ID, "amount": json.Number(t.Amount), "fee": json.Number(t.Fee), "memo": t.Memo,
		"from": describeAccount(findAccount(t.From)), "to": describeAccount(findAccount(t.To)), "customer": describeCustomer(user),
	})
}

// Private details that the API tells whoever has the service key.
const (
	// EmailDomain ends every customer's e-mail address.
	EmailDomain = "@mail.example"
	// NumberPrefix starts every full account number.
	NumberPrefix = "00731958"
)

func describeCustomer(user string) object {
	return object{"name": user, "contact": object{"email": user + EmailDomain}}
}

func describeAccount(a account) object {
	return object{"id": a.Key, "name": a.Name, "number": object{"last_four": a.Number, "full": NumberPrefix + a.Number}}
}
