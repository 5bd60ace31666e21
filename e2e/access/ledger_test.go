package access

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
)

const (
	// private is in every part of an answer that no agent may see.
	private   = "ann@private.example"
	ledgerKey = "Bearer ledger-key-5f1c"

	report = `{"id":9007199254740993,"email":"` + private + `","owner":{"name":"Ann","email":"` + private + `"},` +
		`"items":[{"total":0.10,"note":"` + private + `"},{"total":1e400,"by":{"total":"` + private + `"}}]}`
	filteredReport = `{"id":9007199254740993,"owner":{"name":"Ann"},"items":[{"total":0.10},{"total":1e400}]}`
)

// ledger is a careless application: it says too much, in every way that it can.
func ledger(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/check" {
		check(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	key, _ := json.Marshal(r.Header.Get("Authorization"))
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Owner", private)
	w.Header().Set("X-Key", r.Header.Get("Authorization"))
	w.Header().Set(protocol.RefusalHeader, "forged")
	w.Header()["halfspan-cause"] = []string{"forged"}
	w.Header().Add("Set-Cookie", protocol.MarkerCookie+"=forged")

	switch r.Method + " " + r.URL.Path {
	case "POST /payments", "POST /wires", "POST /ping":
		if strings.Contains(string(body), "crash") {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, `{"id":7,"email":"`+private+`","key":`+string(key)+`}`)
	case "GET /payments":
		fmt.Fprint(w, `{"items":[{"id":7,"email":"`+private+`"}]}`)
	case "GET /pay":
		w.Header().Del("Content-Type")
		fmt.Fprint(w, "<html><head></head><body>Pay</body></html>")
	case "GET /live":
		w.Header().Set("Connection", "Upgrade")
		w.Header().Set("Upgrade", "websocket")
		w.WriteHeader(http.StatusSwitchingProtocols)
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			fmt.Fprint(conn, "hello")
			conn.Close()
		}
	case "GET /rates":
		fmt.Fprint(w, `{"eur":1.1,"key":`+string(key)+`}`)
	default:
		answerReport(w, strings.TrimPrefix(r.URL.Path, "/reports/"))
	}
}

func answerReport(w http.ResponseWriter, kind string) {
	w.Header().Set("Location", "/people/"+private)
	w.Header().Add("Set-Cookie", "sid="+private)
	switch kind {
	case "malformed":
		fmt.Fprint(w, report[:len(report)-3])
	case "trailing":
		fmt.Fprint(w, `{"id":1}`+report)
	case "text":
		fmt.Fprint(w, `"`+private+`"`)
	case "oversize":
		fmt.Fprint(w, report+strings.Repeat(" ", limits.JudgedAnswer))
	case "gzip":
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		fmt.Fprint(packed, report)
		packed.Close()
	case "mislabelled", "unknown-coding":
		w.Header().Set("Content-Encoding", map[string]string{"mislabelled": "gzip", "unknown-coding": "rot13"}[kind])
		fmt.Fprint(w, report)
	case "error":
		w.WriteHeader(http.StatusInternalServerError)
		fmt.Fprint(w, `{"id":"`+private+`"}`)
	case "streamed":
		w.WriteHeader(http.StatusEarlyHints)
		fmt.Fprint(w, report[:40])
		http.NewResponseController(w).Flush()
		fmt.Fprint(w, report[40:])
		w.Header().Set(http.TrailerPrefix+"X-Last", private)
	default:
		fmt.Fprint(w, report)
	}
}

func check(w http.ResponseWriter, r *http.Request) {
	var question struct {
		Subject string
		Inputs  struct{ To string }
	}
	_ = json.NewDecoder(r.Body).Decode(&question)
	subject, payee := cmp.Or(question.Subject, strings.TrimPrefix(r.Header.Get("Cookie"), "sid=")), "known"
	if question.Inputs.To == "stranger" {
		payee = "unknown"
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"subject": subject, "facts": map[string]string{"payee": payee}})
}
