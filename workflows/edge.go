package workflows

import (
	"cmp"
	"net/netip"
	"slices"
)

// An Edge is a CDN or firewall whose bot signals are trusted. A request comes from it only if it
// passes every test that is configured, and at least one is: the secret, or the networks.
type Edge struct {
	SecretHeader string
	SecretEnv    string // the environment variable that holds the secret
	Networks     []netip.Prefix

	// Header names are canonical, with the preset's filled in. Any may be empty.
	ClientIPHeader, ScoreHeader, VerifiedHeader, CategoryHeader string
	// AssistantCategories are the values of CategoryHeader that mark an AI assistant.
	AssistantCategories []string
}

// Headers lists the headers that count only when the edge sent them.
func (e *Edge) Headers() []string {
	all := []string{e.SecretHeader, e.ClientIPHeader, e.ScoreHeader, e.VerifiedHeader, e.CategoryHeader}
	return slices.DeleteFunc(all, func(name string) bool { return name == "" })
}

// edgePresets hold the names that each edge sends, or that the docs have its owner's rules send.
var edgePresets = map[string]Edge{
	"cloudflare": {
		ClientIPHeader: "Cf-Connecting-Ip", ScoreHeader: "Cf-Bot-Score", VerifiedHeader: "Cf-Verified-Bot",
		CategoryHeader: "X-Verified-Bot-Category", AssistantCategories: []string{"AI Assistant"},
	},
	"fastly": {
		ClientIPHeader: "Fastly-Client-Ip", VerifiedHeader: "X-Verified-Bot",
		CategoryHeader: "X-Verified-Bot-Category", AssistantCategories: []string{"AI-FETCHER"},
	},
	"aws_waf": {
		VerifiedHeader: "X-Amzn-Waf-Verified-Bot",
		CategoryHeader: "X-Amzn-Waf-Bot-Category", AssistantCategories: []string{"ai"},
	},
}

func (b *builder) edge(spec edgeSpec) *Edge {
	edge := edgePresets[spec.Preset.value]
	edge.SecretHeader, edge.SecretEnv = b.secretHeader(spec, spec.SecretHeader, spec.SecretEnv)
	edge.ClientIPHeader = cmp.Or(b.header(spec.ClientIPHeader), edge.ClientIPHeader)
	edge.ScoreHeader = cmp.Or(b.header(spec.ScoreHeader), edge.ScoreHeader)
	edge.VerifiedHeader = cmp.Or(b.header(spec.VerifiedHeader), edge.VerifiedHeader)
	edge.CategoryHeader = cmp.Or(b.header(spec.CategoryHeader), edge.CategoryHeader)
	if spec.AssistantCategories != nil {
		edge.AssistantCategories = values(spec.AssistantCategories)
	}
	for _, t := range spec.Networks {
		network, err := parseNetwork(t.value)
		if err != nil || network.Bits() == 0 {
			b.fail(t, "write the edge's own addresses, as in 192.0.2.0/24")
		}
		edge.Networks = append(edge.Networks, network.Masked())
	}
	if edge.SecretHeader == "" && len(edge.Networks) == 0 {
		b.fail(spec, "anyone could pose as this edge; give secret_header and secret_env, or networks")
	}
	return &edge
}
