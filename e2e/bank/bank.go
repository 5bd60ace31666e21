// Package bank is the staging application: an ordinary web bank that keeps its books in memory.
// Apart from its company check, the subject header of its API and its ledger for tests, it knows nothing of what stands in front of it.
package bank

import (
	"cmp"
	"crypto/ed25519"
	"embed"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/shopspring/decimal"
)

// The two customers' sign-in details.
const (
	User           = "customer"
	Password       = "staging-pass-4821"
	SecondUser     = "second-customer"
	SecondPassword = "staging-pass-7356"
)

// SessionCookie carries the login.
const SessionCookie = "bank_session"

// maxBody is far above the largest form or quote.
const maxBody = 64 << 10

//go:embed templates static
var files embed.FS

// Options configure a Bank. The zero value works.
type Options struct {
	// CheckKey verifies calls to the company check. Without it they need no signature.
	CheckKey ed25519.PublicKey
	// ServiceKey opens the JSON API. Without it the API refuses every call.
	ServiceKey string
	// OpeningBalance is what every account starts with, in whole dollars. The default is 5,000.
	OpeningBalance int64
}

// A Bank is the application, as an http.Handler.
type Bank struct {
	checkKey   ed25519.PublicKey
	serviceKey string
	mux        *http.ServeMux

	mu        sync.Mutex
	fee       decimal.Decimal
	customers map[string]*customer
	visits    map[string]visit // by cookie value
	transfers []Transfer
}

// New opens a bank with no transfers and no fee.
func New(options Options) *Bank {
	opening := decimal.NewFromInt(cmp.Or(options.OpeningBalance, 5_000))
	b := &Bank{
		checkKey:   options.CheckKey,
		serviceKey: options.ServiceKey,
		mux:        http.NewServeMux(),
		visits:     map[string]visit{},
		customers: map[string]*customer{
			User:       newCustomer(Password, opening),
			SecondUser: newCustomer(SecondPassword, opening),
		},
	}
	b.mux.HandleFunc("GET /{$}", b.signedIn(home))
	b.mux.HandleFunc("GET /login", b.showSignIn)
	b.mux.HandleFunc("POST /login", b.signIn)
	b.mux.HandleFunc("POST /logout", b.signedIn(b.signOut))
	b.mux.HandleFunc("GET /accounts", b.signedIn(b.showAccounts))
	b.mux.HandleFunc("GET /transfers/new", b.signedIn(showTransferForm))
	b.mux.HandleFunc("POST /transfers/review", b.signedIn(b.reviewTransfer))
	b.mux.HandleFunc("POST /transfers", b.signedIn(b.makeTransfer))
	b.mux.HandleFunc("GET /transfers/{id}", b.signedIn(b.showReceipt))
	b.mux.HandleFunc("GET /static/", serveStatic)
	b.mux.HandleFunc("GET /api/accounts", b.forCustomer(b.listAccounts))
	b.mux.HandleFunc("POST /api/transfers", b.forCustomer(b.postTransfer))
	b.mux.HandleFunc("POST /halfspan/quote", b.answerCheck)
	b.mux.HandleFunc("GET /_staging/ledger", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, map[string]any{"transfers": b.Ledger()})
	})
	return b
}

func (b *Bank) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	b.mux.ServeHTTP(w, r)
}

// SetFee changes what later transfers cost. It panics unless fee is a decimal, such as "1.50".
func (b *Bank) SetFee(fee string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.fee = decimal.RequireFromString(fee)
}

// Ledger returns every transfer that was booked, the oldest first.
func (b *Bank) Ledger() []Transfer {
	b.mu.Lock()
	defer b.mu.Unlock()
	return append([]Transfer{}, b.transfers...)
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "public, max-age=3600")
	http.FileServerFS(files).ServeHTTP(w, r)
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The caller has left.
}
