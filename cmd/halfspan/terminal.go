package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"halfspan/guardian/evidence"
	"halfspan/workflows/limits"
)

// escapeUnprintable is for any text that an agent, a page or a model may have written.
func escapeUnprintable(text string) string { return string(evidence.Printable([]byte(text))) }

// printableLines passes on one whole line with each write, as JSON encoders and loggers give them.
type printableLines struct{ io.Writer }

func (w printableLines) Write(line []byte) (int, error) {
	_, err := fmt.Fprintf(w.Writer, "%s\n", evidence.Printable(bytes.TrimSuffix(line, []byte("\n"))))
	return len(line), err
}

func printJSON(value any) error { return json.NewEncoder(printableLines{os.Stdout}).Encode(value) }

// progress counts the bytes written to it, on a line of standard error if that is a terminal.
type progress struct {
	verb  string
	out   io.Writer
	bytes int64
	drawn time.Time
}

func newProgress(verb string) *progress {
	if !isTerminal(os.Stderr) {
		return &progress{out: io.Discard}
	}
	return &progress{verb: verb, out: os.Stderr}
}

func (p *progress) Write(data []byte) (int, error) {
	if p.bytes += int64(len(data)); time.Since(p.drawn) >= limits.ProgressEvery {
		p.drawn = time.Now()
		fmt.Fprintf(p.out, "\r%s %.1f MiB", p.verb, float64(p.bytes)/(1<<20))
	}
	return len(data), nil
}

func (p *progress) clear() { fmt.Fprintf(p.out, "\r%30s\r", "") }

func isTerminal(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}
