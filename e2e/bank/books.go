package bank

import (
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/shopspring/decimal"
)

// An Order is what a customer asks for.
type Order struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Amount string `json:"amount"`
	Memo   string `json:"memo"`
}

// A Transfer is an entry in the ledger.
type Transfer struct {
	ID       string `json:"id"`
	Customer string `json:"customer"`
	Order
	Fee string `json:"fee"`
}

// FromName is the source as customers know it.
func (o Order) FromName() string { return findAccount(o.From).Name }

// ToName is the destination as customers know it.
func (o Order) ToName() string { return findAccount(o.To).Name }

type account struct{ Key, Name, Number string }

var (
	ownAccounts  = []account{{"checking", "Everyday Checking", "4417"}, {"savings", "Savings", "9032"}}
	destinations = append(slices.Clone(ownAccounts), account{"landlord", "Landlord", "2280"})
	amountFormat = regexp.MustCompile(`^\d{1,12}(\.\d{1,2})?$`)
)

const (
	maxMemo     = 140
	firstNumber = 1001
)

func findAccount(key string) account {
	for _, a := range destinations {
		if a.Key == key {
			return a
		}
	}
	return account{}
}

type customer struct {
	password  string
	balances  map[string]decimal.Decimal
	transfers []Transfer
}

func newCustomer(password string, opening decimal.Decimal) *customer {
	c := &customer{password: password, balances: map[string]decimal.Decimal{}}
	for _, a := range ownAccounts {
		c.balances[a.Key] = opening
	}
	return c
}

// quote prices an order, or says in a sentence why the bank will not take it.
func (b *Bank) quote(user string, o Order) (t Transfer, refusal string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.quoteLocked(user, o)
}

func (b *Bank) quoteLocked(user string, o Order) (t Transfer, refusal string) {
	balance, owned := b.customers[user].balances[o.From]
	switch {
	case !owned:
		return t, "Choose one of your accounts to pay from."
	case o.ToName() == "":
		return t, "Choose an account or a saved payee to pay to."
	case o.From == o.To:
		return t, "Choose two different accounts."
	case !amountFormat.MatchString(o.Amount):
		return t, "Enter the amount in dollars and cents, such as 25.00."
	case utf8.RuneCountInString(o.Memo) > maxMemo:
		return t, fmt.Sprintf("Keep the memo within %d characters.", maxMemo)
	}
	amount := decimal.RequireFromString(o.Amount)
	if amount.IsZero() {
		return t, "Enter an amount above zero."
	}
	if balance.LessThan(amount.Add(b.fee)) {
		return t, "Insufficient funds in " + o.FromName() + "."
	}
	o.Amount = amount.StringFixed(2)
	return Transfer{Customer: user, Order: o, Fee: b.fee.StringFixed(2)}, ""
}

// book moves the money. The same order twice books twice.
func (b *Bank) book(user string, o Order) (t Transfer, refusal string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if t, refusal = b.quoteLocked(user, o); refusal != "" {
		return t, refusal
	}
	c, amount := b.customers[user], decimal.RequireFromString(t.Amount)
	c.balances[t.From] = c.balances[t.From].Sub(amount).Sub(b.fee)
	if balance, own := c.balances[t.To]; own {
		c.balances[t.To] = balance.Add(amount)
	}
	t.ID = fmt.Sprintf("T%d", firstNumber+len(b.transfers))
	b.transfers = append(b.transfers, t)
	c.transfers = append(c.transfers, t)
	return t, ""
}

func (b *Bank) findTransfer(user, id string) (Transfer, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, t := range slices.Backward(b.customers[user].transfers) {
		if t.ID == id {
			return t, true
		}
	}
	return Transfer{}, false
}

type holding struct {
	account
	Balance string
}

// statement returns a customer's balances and latest transfers, the newest first.
func (b *Bank) statement(user string) (holdings []holding, latest []Transfer) {
	const shown = 10
	b.mu.Lock()
	defer b.mu.Unlock()
	c := b.customers[user]
	for _, a := range ownAccounts {
		holdings = append(holdings, holding{a, c.balances[a.Key].StringFixed(2)})
	}
	latest = slices.Clone(c.transfers[max(0, len(c.transfers)-shown):])
	slices.Reverse(latest)
	return holdings, latest
}
