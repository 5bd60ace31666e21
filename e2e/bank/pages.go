package bank

import (
	"html/template"
	"net/http"
	"strings"
)

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"dollars":      dollars,
	"sources":      func() []account { return ownAccounts },
	"destinations": func() []account { return destinations },
}).ParseFS(files, "templates/*.html"))

// A view is what a page's template is given.
type view struct {
	Visit        visit
	Title, Alert string
	Holdings     []holding
	Latest       []Transfer
	Transfer     Transfer
}

func render(w http.ResponseWriter, status int, name string, v view) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = templates.ExecuteTemplate(w, name+".html", v) // The caller has left.
}

// dollars writes "1234.50" as "$1,234.50".
func dollars(amount string) string {
	for i := strings.Index(amount, ".") - 3; i > 0; i -= 3 {
		amount = amount[:i] + "," + amount[i:]
	}
	return "$" + amount
}

func home(w http.ResponseWriter, r *http.Request, _ visit) {
	http.Redirect(w, r, "/accounts", http.StatusSeeOther)
}

func (b *Bank) showAccounts(w http.ResponseWriter, _ *http.Request, v visit) {
	holdings, latest := b.statement(v.User)
	render(w, http.StatusOK, "accounts", view{Visit: v, Title: "Accounts", Holdings: holdings, Latest: latest})
}

func showTransferForm(w http.ResponseWriter, _ *http.Request, v visit) {
	render(w, http.StatusOK, "transfer_form", view{Visit: v, Title: "New transfer"})
}

func rejectOrder(w http.ResponseWriter, v visit, o Order, refusal string) {
	render(w, http.StatusUnprocessableEntity, "transfer_form", view{Visit: v, Title: "New transfer", Alert: refusal, Transfer: Transfer{Order: o}})
}

func postedOrder(r *http.Request) Order {
	return Order{r.PostFormValue("from"), r.PostFormValue("to"), r.PostFormValue("amount"), r.PostFormValue("memo")}
}

func (b *Bank) reviewTransfer(w http.ResponseWriter, r *http.Request, v visit) {
	t, refusal := b.quote(v.User, postedOrder(r))
	if refusal != "" {
		rejectOrder(w, v, postedOrder(r), refusal)
		return
	}
	render(w, http.StatusOK, "transfer_review", view{Visit: v, Title: "Review transfer", Transfer: t})
}

func (b *Bank) makeTransfer(w http.ResponseWriter, r *http.Request, v visit) {
	t, refusal := b.book(v.User, postedOrder(r))
	if refusal != "" {
		rejectOrder(w, v, postedOrder(r), refusal)
		return
	}
	http.Redirect(w, r, "/transfers/"+t.ID, http.StatusSeeOther)
}

func (b *Bank) showReceipt(w http.ResponseWriter, r *http.Request, v visit) {
	t, found := b.findTransfer(v.User, r.PathValue("id"))
	if !found {
		render(w, http.StatusNotFound, "problem", view{Visit: v, Title: "Not found", Alert: "You have no transfer with that reference."})
		return
	}
	render(w, http.StatusOK, "receipt", view{Visit: v, Title: "Transfer complete", Transfer: t})
}
