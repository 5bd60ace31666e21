package metrics_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"halfspan/guardian/metrics"
	"halfspan/guardian/trace"
)

// BenchmarkUnknownRequest is all that tracing and counting add to a person's request.
func BenchmarkUnknownRequest(b *testing.B) {
	nothing := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	handler := metrics.New(func() bool { return true }).Watch(trace.Unknown, slog.Default(), nothing)
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)
	b.ReportAllocs()
	for b.Loop() {
		handler.ServeHTTP(w, r)
	}
}
