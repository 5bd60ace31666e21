package workflows

import (
	"cmp"
	"net/netip"
	"strings"

	"halfspan/workflows/limits"
)

// A TrafficAnswer is what a traffic rule does with a request. None grants a permission.
type TrafficAnswer string

// The answers.
const (
	TrafficAllow     TrafficAnswer = "allow"
	TrafficChallenge TrafficAnswer = "challenge"
	TrafficEnroll    TrafficAnswer = "enroll"
	TrafficDeny      TrafficAnswer = "deny"
)

// Traffic holds a site's traffic rules, in the file's order.
type Traffic struct {
	Rules     []TrafficRule
	Challenge *Challenge // nil where the file gives none
}

// A TrafficRule matches a request that meets every condition it has.
type TrafficRule struct {
	// MinScore and MaxScore are inclusive, and 0 where the rule has no band.
	MinScore, MaxScore int
	UserAgents         []string // in lower case
	Networks           []netip.Prefix
	Answer             TrafficAnswer
}

// Challenge names the site's Turnstile widget.
type Challenge struct{ SiteKey, SecretEnv, VerifyURL string }

const turnstileVerifyURL = "https://challenges.cloudflare.com/turnstile/v0/siteverify"

type trafficSpec struct {
	position
	Rules     list[trafficRuleSpec] `key:"rules,required" doc:"The first rule that matches answers. Without one, the request is allowed."`
	Challenge challengeSpec         `key:"challenge" doc:"The Cloudflare Turnstile widget that challenge rules show."`
}

type trafficRuleSpec struct {
	position
	Score     text       `key:"score" doc:"A band of the trusted edge's bot score, such as 2-29."`
	UserAgent list[text] `key:"user_agent" doc:"Texts of which the User-Agent contains one, in any letter case."`
	Networks  list[text] `key:"networks" doc:"The client's addresses, as CIDR ranges."`
	Answer    text       `key:"answer,required" oneof:"allow challenge enroll deny" doc:"What a matching request gets."`
}

type challengeSpec struct {
	position
	SiteKey   text `key:"site_key,required" doc:"The widget's public key."`
	SecretEnv text `key:"secret_env,required" doc:"The environment variable that holds the widget's secret key."`
	VerifyURL text `key:"verify_url" doc:"The address of the siteverify call. Default Cloudflare's."`
}

func (b *builder) traffic() {
	spec := b.spec.Traffic
	if !spec.given() {
		return
	}
	traffic := &Traffic{Challenge: b.challenge(spec.Challenge)}
	entries, catchAll := 0, false
	for _, rule := range spec.Rules {
		if catchAll {
			b.fail(rule, "no request reaches this rule; move the rule without conditions to the end")
		}
		built := b.trafficRule(rule)
		if built.Answer == TrafficChallenge && traffic.Challenge == nil {
			b.fail(rule.Answer, "a challenge needs traffic.challenge, with site_key and secret_env")
		}
		conditions := len(rule.UserAgent) + len(rule.Networks)
		catchAll = conditions == 0 && !rule.Score.given() && (built.Answer == TrafficAllow || built.Answer == TrafficDeny)
		entries += conditions
		traffic.Rules = append(traffic.Rules, built)
	}
	if len(spec.Rules) > limits.TrafficRules || entries > limits.TrafficEntries {
		b.fail(spec, "give at most %d rules, with %d ranges and texts in all; longer lists belong at the edge", limits.TrafficRules, limits.TrafficEntries)
	}
	if len(traffic.Rules) > 0 {
		b.site.Traffic = traffic
	}
}

func (b *builder) trafficRule(spec trafficRuleSpec) TrafficRule {
	rule := TrafficRule{Answer: TrafficAnswer(spec.Answer.value)}
	if spec.Score.given() {
		rule.MinScore, rule.MaxScore = b.scoreBand(spec.Score)
	}
	if (spec.UserAgent != nil && len(spec.UserAgent) == 0) || (spec.Networks != nil && len(spec.Networks) == 0) {
		b.fail(spec, "a list in this rule is empty; fill it, or remove the rule")
	}
	for _, t := range spec.UserAgent {
		if strings.TrimSpace(t.value) == "" || strings.Contains(t.value, "*") {
			b.fail(t, "write a plain part of the User-Agent, without wildcards, such as ExampleBot")
		}
		rule.UserAgents = append(rule.UserAgents, strings.ToLower(t.value))
	}
	for _, t := range spec.Networks {
		network, err := parseNetwork(t.value)
		if err != nil || network.Addr().Is4In6() {
			b.fail(t, "write an address or a range, as in 192.0.2.0/24 or 2001:db8::/32")
		}
		rule.Networks = append(rule.Networks, network.Masked())
	}
	return rule
}

func (b *builder) scoreBand(t text) (low, high int) {
	from, to, isRange := strings.Cut(t.value, "-")
	if !isRange {
		to = from
	}
	low, lowOK := parseCount(strings.TrimSpace(from))
	high, highOK := parseCount(strings.TrimSpace(to))
	switch {
	case !lowOK || !highOK || low < 1 || high < low:
		b.fail(t, "write a score of 1 or more, or a band from low to high, such as 2-29")
	case b.site.Edge == nil || b.site.Edge.ScoreHeader == "":
		b.fail(t, "a score counts only from a trusted edge; give edge, with a score_header or the cloudflare preset")
	}
	return low, high
}

func (b *builder) challenge(spec challengeSpec) *Challenge {
	if !spec.given() {
		return nil
	}
	c := &Challenge{strings.TrimSpace(spec.SiteKey.value), b.variable(spec.SecretEnv), cmp.Or(spec.VerifyURL.value, turnstileVerifyURL)}
	if spec.SiteKey.given() && c.SiteKey == "" {
		b.fail(spec.SiteKey, "give the widget's site key")
	}
	if u, ok := WebAddress(c.VerifyURL); !ok || u.User != nil || (u.Scheme == "http" && !onThisMachine(u)) {
		b.fail(spec.VerifyURL, "write an https address, or an http one on a loopback address, since the call carries the secret")
	}
	return c
}
