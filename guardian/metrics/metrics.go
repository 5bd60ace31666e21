// Package metrics counts what one process does, for Prometheus. Every label is one of Halfspan's
// own constants, so no client can add a series or put its words into one.
package metrics

import (
	"log/slog"
	"net/http"
	"regexp"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"halfspan/guardian/protocol"
	"halfspan/guardian/trace"
	"halfspan/workflows/limits"
)

// Metrics are one server's.
type Metrics struct {
	registry *prometheus.Registry

	requests                                  map[trace.Class]prometheus.Counter
	refusals, decisions, outcomes, modelCalls *prometheus.CounterVec
	modelTime, commitTime, commitSize         prometheus.Histogram
	commitFailures                            prometheus.Counter
}

// New returns metrics at zero. ready is asked at each scrape.
func New(ready func() bool) *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry(), requests: map[trace.Class]prometheus.Counter{}}
	// The other heap figures include garbage, so only this one shows a leak.
	liveHeap := collectors.WithGoCollectorRuntimeMetrics(collectors.GoRuntimeMetricsRule{Matcher: regexp.MustCompile(`^/gc/heap/live:bytes$`)})
	m.registry.MustRegister(collectors.NewGoCollector(liveHeap), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(m.registry)
	counter := func(name, label, help string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Namespace: "halfspan", Name: name, Help: help}, []string{label})
	}
	histogram := func(name, help string, first float64, buckets int) prometheus.Histogram {
		return add.NewHistogram(prometheus.HistogramOpts{Namespace: "halfspan", Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(first, 2, buckets)})
	}

	requests := counter("requests_total", "class", "Requests that have ended.")
	for _, class := range []trace.Class{trace.Unknown, trace.Supervised, trace.Protocol, trace.Console} {
		m.requests[class] = requests.WithLabelValues(string(class))
	}
	m.refusals = counter("refusals_total", "code", "Requests that Halfspan answered with a refusal.")
	m.decisions = counter("decisions_total", "verdict", "Committed decisions on proposed steps.")
	m.outcomes = counter("dispatch_outcomes_total", "outcome", "Committed outcomes. An uncertain dispatch counts again when it is settled.")
	// An alert on a rise misses the first event of a series that did not start at zero.
	for _, outcome := range []protocol.Outcome{protocol.Succeeded, protocol.Failed, protocol.NotSent, protocol.Uncertain} {
		m.outcomes.WithLabelValues(string(outcome))
	}
	m.modelCalls = counter("model_calls_total", "result", "Reviews by a model, by its verdict, or failed if it gave none.")
	m.modelTime = histogram("model_call_seconds", "Time of a review by a model.", 0.05, 11)
	m.commitTime = histogram("commit_seconds", "Time of a commit, with its retries.", 0.00025, 16)
	m.commitSize = histogram("commit_changes", "Changes that shared a commit.", 1, 10)
	m.commitFailures = add.NewCounter(prometheus.CounterOpts{Name: "halfspan_commit_failures_total", Help: "Commits that the database did not confirm."})
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "halfspan_ready", Help: "1 while " + protocol.ReadyPath + " answers 200."}, func() float64 {
		if ready() {
			return 1
		}
		return 0
	})
	return m
}

// Handler serves /metrics, and nothing else.
func (m *Metrics) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: limits.Scrapes}))
	return mux
}

// Watch traces next's requests, and counts and logs each as it ends. class holds unless next says otherwise.
func (m *Metrics) Watch(class trace.Class, log *slog.Logger, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, request := trace.Start(r.Context(), class)
		defer func() { // A response that is cut off ends in a panic.
			m.requests[request.Class].Inc()
			if request.Refusal != "" {
				m.refusals.WithLabelValues(string(request.Refusal)).Inc()
			}
			request.Log(ctx, log)
		}()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// Decided counts a decision.
func (m *Metrics) Decided(verdict protocol.Verdict) {
	m.decisions.WithLabelValues(string(verdict)).Inc()
}

// Ended counts a dispatch's outcome.
func (m *Metrics) Ended(outcome protocol.Outcome) { m.outcomes.WithLabelValues(string(outcome)).Inc() }

// Reviewed counts a call to a model.
func (m *Metrics) Reviewed(result string, took time.Duration) {
	m.modelCalls.WithLabelValues(result).Inc()
	m.modelTime.Observe(took.Seconds())
}

// Committed counts a commit.
func (m *Metrics) Committed(changes int, took time.Duration, err error) {
	m.commitTime.Observe(took.Seconds())
	m.commitSize.Observe(float64(changes))
	if err != nil {
		m.commitFailures.Inc()
	}
}
