package middleware

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"halfspan/guardian/protocol"
)

func TestTheHandlerCannotSpeakAsHalfspanInATrailerOrLater(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(application{next: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Trailer", "X-Sum, Halfspan-Cause")
		fmt.Fprint(w, "upgrade:"+r.Header.Get("Upgrade"))
		w.(http.Flusher).Flush()
		for _, name := range []string{"X-Sum", protocol.CauseHeader, protocol.RefusalHeader, http.TrailerPrefix + "X-Late", http.TrailerPrefix + "halfspan-refusal"} {
			w.Header()[name] = []string{"1"}
		}
	})})
	defer server.Close()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
	request.Header.Set("Upgrade", "h2c")
	response, err := server.Client().Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	got := response.Trailer
	if string(body) != "upgrade:" || len(got["X-Sum"]) != 1 || got.Get("X-Late") != "1" ||
		got.Get(protocol.CauseHeader)+got.Get(protocol.RefusalHeader)+response.Header.Get(protocol.RefusalHeader) != "" {
		t.Errorf("got %q with %v and %v", body, response.Header, got)
	}
}

func TestAccessorsBelieveNoHeader(t *testing.T) {
	t.Parallel()
	r := httptest.NewRequest(http.MethodGet, "/", nil)
	for _, name := range []string{protocol.SubjectHeader, protocol.AgentHeader, protocol.DispatchHeader} {
		r.Header.Set(name, "claimed")
	}
	if Subject(r)+Agent(r)+Dispatch(r) != "" || FromGuardian(r) {
		t.Error("a request that never met the gate was believed")
	}
}

func TestOpenNamesWhatIsMissing(t *testing.T) {
	t.Parallel()
	for want, config := range map[string]Config{
		"needs a SiteFile":          {},
		"cannot read the site file": {SiteFile: "missing.yaml", DatabaseURL: "unused", KeyFile: "unused"},
	} {
		if _, err := Open(t.Context(), config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
