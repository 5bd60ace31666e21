package workflows

import (
	"net/http"

	"halfspan/workflows/match"
)

// A Baseline is the read whose answer gives an operation's unchanged fields their values.
type Baseline struct {
	Request *match.Pattern

	operation *Operation
	inputs    []string // those that say which record is read
	form      string
}

// A BaselineRead is a request whose answer the guardian should keep for the session, under Key.
type BaselineRead struct {
	Key string
	*Baseline
}

// BaselineReads returns the baselines whose exact form a supervised read has. A conditional
// request counts, but only an answer of 200 is of use.
func (s *Site) BaselineReads(request match.Request) []BaselineRead {
	near := s.baselines.Find(request)
	if len(near) == 0 {
		return nil
	}
	var reads []BaselineRead
	r := match.Read(request)
	for _, o := range near {
		if m, refusal := o.Baseline.Request.Match(r, s.passing); refusal == nil {
			reads = append(reads, BaselineRead{Key: o.Baseline.Key(m.Values), Baseline: o.Baseline})
		}
	}
	return reads
}

// Key names the operation and the record that a task with these values changes, so that one
// record's baseline cannot vouch for another.
func (b *Baseline) Key(values match.Values) string {
	record := []string{b.operation.Name}
	for _, name := range b.inputs {
		record = append(record, values[name].String())
	}
	return hashOf(record)
}

// Extract hashes the unchanged fields in a served HTML page or JSON document. The body is whole,
// with any Content-Encoding undone. The result is what Check takes.
func (b *Baseline) Extract(header http.Header, body []byte) (match.Hashes, error) {
	return b.operation.Request.Served(header.Get("Content-Type"), body, b.form)
}
