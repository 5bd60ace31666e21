package record

import (
	"fmt"
	"regexp"
	"strings"

	"halfspan/workflows/limits"
)

var (
	wordBreak = regexp.MustCompile(`([a-z])([A-Z])`)
	nonWord   = regexp.MustCompile(`[^a-z0-9]+`)
)

// identifier turns words into a name that the site file accepts anywhere.
func identifier(words, fallback string) string {
	name := nonWord.ReplaceAllString(strings.ToLower(wordBreak.ReplaceAllString(words, "${1}_$2")), "_")
	name = strings.TrimLeft(name, "_0123456789")
	if name = strings.TrimRight(name[:min(len(name), limits.RecordName)], "_"); name == "" {
		return fallback
	}
	return name
}

// unused numbers a name until it is free.
func unused(name string, taken func(string) bool) string {
	return numbered(name, firstFree(name, 1, taken))
}

func firstFree(name string, n int, taken func(string) bool) int {
	for taken(numbered(name, n)) {
		n++
	}
	return n
}

func numbered(name string, n int) string {
	if n == 1 {
		return name
	}
	return fmt.Sprintf("%s_%d", name, n)
}

// A namespace is unused for names that a long recording repeats thousands of times.
type namespace struct {
	taken   map[string]bool
	reached map[string]int
}

func newNamespace(taken ...string) namespace {
	ns := namespace{map[string]bool{}, map[string]int{}}
	for _, name := range taken {
		ns.taken[name] = true
	}
	return ns
}

// free returns what claim would.
func (ns namespace) free(name string) string {
	ns.reached[name] = firstFree(name, max(1, ns.reached[name]), func(name string) bool { return ns.taken[name] })
	return numbered(name, ns.reached[name])
}

func (ns namespace) claim(name string) string {
	name = ns.free(name)
	ns.taken[name] = true
	return name
}
