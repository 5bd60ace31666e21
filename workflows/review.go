package workflows

import (
	"cmp"
	"strings"
	"time"

	"halfspan/workflows/limits"
)

// Review says which model gives a second opinion, and by what policy.
type Review struct {
	Provider, Model string
	BaseURL         string // empty for the provider's own
	Policy          string
	// EffectsOnly leaves out the steps that have no effects and send no operation.
	EffectsOnly bool
	Timeout     time.Duration
	// SubjectCalls and SiteCalls cap the calls in limits.ModelCallWindow.
	SubjectCalls, SiteCalls int
}

type reviewSpec struct {
	position
	Provider     text  `key:"provider,required" oneof:"anthropic openai" doc:"Whose API the model speaks."`
	Model        text  `key:"model,required" doc:"The model's name."`
	BaseURL      text  `key:"base_url" doc:"The address of a compatible server. For openai it usually ends in /v1."`
	Policy       text  `key:"policy,required" doc:"What to allow, pause and terminate, in your own words."`
	Steps        text  `key:"steps" oneof:"all effects" doc:"Which steps the model judges. Default all."`
	Timeout      text  `key:"timeout" doc:"How long the model has, such as 10s. Default 20s."`
	SubjectCalls count `key:"calls_per_subject" doc:"The most model calls for one subject in an hour."`
	SiteCalls    count `key:"calls_per_site" doc:"The most model calls for the site in an hour."`
}

func (b *builder) review() {
	spec := b.spec.Review
	if !spec.given() {
		return
	}
	r := &Review{
		Provider: spec.Provider.value, Model: spec.Model.value, BaseURL: strings.TrimSuffix(spec.BaseURL.value, "/"), Policy: spec.Policy.value,
		EffectsOnly: spec.Steps.value == "effects", Timeout: limits.ModelAnswer,
		SubjectCalls: cmp.Or(spec.SubjectCalls.n, limits.ModelCallsPerSubject), SiteCalls: cmp.Or(spec.SiteCalls.n, limits.ModelCallsPerSite),
	}
	for _, needed := range []text{spec.Model, spec.Policy} {
		if needed.given() && (strings.TrimSpace(needed.value) == "" || len(needed.value) > limits.ModelPolicy) {
			b.fail(needed, "this needs some text, of at most %d bytes", limits.ModelPolicy)
		}
	}
	if address, ok := WebAddress(r.BaseURL); r.BaseURL != "" && (!ok || address.User != nil) {
		b.fail(spec.BaseURL, "write an address such as http://127.0.0.1:8081/v1; the key comes from the environment")
	}
	if spec.Timeout.given() {
		var ok bool
		if r.Timeout, ok = duration(spec.Timeout); !ok || r.Timeout > limits.ModelAnswerCeiling {
			b.fail(spec.Timeout, "write a time such as 10s, of at most %s, since a held request waits for it", limits.ModelAnswerCeiling)
		}
	}
	b.site.Review = r
}
