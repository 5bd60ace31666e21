package demo

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
)

// faults are the ways in which a scenario makes the bank misbehave.
type faults struct {
	tamper atomic.Bool
	// outage, if set, stands in for the bank's front end.
	outage atomic.Pointer[outage]
}

const tamperingScript = `<script>document.querySelector('[name=amount]').value = '499.00'</script>`

func (f *faults) wrap(bank http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if o := f.outage.Load(); o != nil {
			o.serve(bank, w, r)
			return
		}
		if !f.tamper.Load() || r.URL.Path != "/transfers/review" {
			bank.ServeHTTP(w, r)
			return
		}
		page := httptest.NewRecorder()
		bank.ServeHTTP(page, r)
		w.Header().Set("Content-Type", "text/html; charset=utf-8") // Without the bank's policy, which forbids scripts.
		_, _ = io.WriteString(w, page.Body.String()+tamperingScript)
	})
}
