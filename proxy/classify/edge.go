package classify

import (
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"halfspan/workflows"
)

// presetHeaders are what the presets' edges assert. An application may believe them whatever the
// site file says, so no client may send them.
var presetHeaders = []string{
	"Cf-Connecting-Ip", "Cf-Bot-Score", "Cf-Verified-Bot", "Fastly-Client-Ip", "X-Verified-Bot", "X-Verified-Bot-Category",
}

const awsPrefix = "X-Amzn-Waf-"

// An edge is the site's trusted edge. The zero edge has sent nothing.
type edge struct {
	workflows.Edge
	secret  []byte
	headers []string
}

func newEdge(settings *workflows.Edge) (edge, error) {
	if settings == nil {
		return edge{headers: presetHeaders}, nil
	}
	e := edge{Edge: *settings, headers: slices.Concat(presetHeaders, settings.Headers())}
	if e.SecretHeader != "" {
		// A header's value arrives trimmed, and a secret read from a file often ends in a newline.
		if e.secret = []byte(strings.TrimSpace(os.Getenv(e.SecretEnv))); len(e.secret) == 0 {
			return edge{}, fmt.Errorf("the edge's secret is missing: set %s to the value that the edge sends in %s", e.SecretEnv, e.SecretHeader)
		}
	}
	return e, nil
}

// sent demands every proof that the site file names.
func (e *edge) sent(header http.Header, peer netip.Addr) bool {
	if len(e.Networks) > 0 && !slices.ContainsFunc(e.Networks, func(n netip.Prefix) bool { return n.Contains(peer) }) {
		return false
	}
	if e.SecretHeader == "" {
		return len(e.Networks) > 0
	}
	// Any value will do: a client must not unseat an edge that appends by sending one of its own.
	return slices.ContainsFunc(header[e.SecretHeader], func(value string) bool {
		return subtle.ConstantTimeCompare([]byte(value), e.secret) == 1
	})
}

// client takes a list's last entry, which is the one that the edge wrote.
func (e *edge) client(header http.Header, peer netip.Addr) netip.Addr {
	lines := header[e.ClientIPHeader]
	if len(lines) == 0 {
		return peer
	}
	line := lines[len(lines)-1]
	entry := strings.TrimSpace(line[strings.LastIndexByte(line, ',')+1:])
	address, err := netip.ParseAddr(entry)
	if err != nil {
		withPort, err := netip.ParseAddrPort(entry)
		if err != nil {
			return peer
		}
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}

// judge reads every entry, so that a client cannot hide the edge's verdict behind its own.
func (e *edge) judge(header http.Header) (agent string, score int) {
	anyEntry(header[e.ScoreHeader], func(entry string) bool {
		if n, err := strconv.Atoi(entry); err == nil && n > 0 && (score == 0 || n < score) {
			score = n
		}
		return false
	})
	verified := e.VerifiedHeader == "" || anyEntry(header[e.VerifiedHeader], func(entry string) bool {
		return entry == "1" || strings.EqualFold(entry, "true")
	})
	switch {
	case verified && anyEntry(header[e.CategoryHeader], e.isAssistant):
		return "the edge verified an AI assistant", score
	case score == 1:
		return "the edge gave a bot score of 1", score
	}
	return "", score
}

func (e *edge) isAssistant(category string) bool {
	return slices.ContainsFunc(e.AssistantCategories, func(c string) bool { return strings.EqualFold(c, category) })
}

// withholds reports whether a header must go. No edge writes a name with anything but dashes, unless
// the site file spells it so: another spelling is the client's even when the edge passed it on.
func (e *edge) withholds(name string, sent bool) bool {
	if sameName(name, e.SecretHeader) {
		return true
	}
	if !hasPrefix(name, awsPrefix) && !slices.ContainsFunc(e.headers, func(h string) bool { return sameName(name, h) }) {
		return false
	}
	return !sent || !strings.HasPrefix(name, awsPrefix) && !slices.Contains(e.headers, name)
}

func anyEntry(lines []string, test func(string) bool) bool {
	for _, line := range lines {
		for entry := range strings.SplitSeq(line, ",") {
			if test(strings.TrimSpace(entry)) {
				return true
			}
		}
	}
	return false
}
