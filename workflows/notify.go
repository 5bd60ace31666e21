package workflows

import (
	"slices"

	"halfspan/workflows/limits"
)

// An Event is something that people are notified of.
type Event string

// The events.
const (
	ApprovalWaiting   Event = "approval.waiting"
	SessionPaused     Event = "session.paused"
	SessionTerminated Event = "session.terminated"
	DispatchUncertain Event = "dispatch.uncertain"
)

var allEvents = []string{string(ApprovalWaiting), string(SessionPaused), string(SessionTerminated), string(DispatchUncertain)}

// A Receiver is a Standard Webhooks endpoint, or one that takes Slack's messages.
type Receiver struct {
	Slack       bool
	URL, URLEnv string // one of them
	SecretEnv   string // a webhook's
	Events      []string
}

type notifySpec struct {
	position
	Webhook receiverSpec `key:"webhook" doc:"An endpoint for Standard Webhooks."`
	Slack   receiverSpec `key:"slack" doc:"An incoming webhook of Slack, or a compatible one."`
}

type receiverSpec struct {
	position
	URL       text       `key:"url" doc:"Its address, if that is no secret."`
	URLEnv    text       `key:"url_env" doc:"The environment variable that holds its address."`
	SecretEnv text       `key:"secret_env" doc:"The environment variable that holds a webhook's signing secret."`
	Events    list[text] `key:"events" doc:"Any of approval.waiting, session.paused, session.terminated and dispatch.uncertain. Default all."`
}

func (b *builder) notify() {
	for i, entry := range b.spec.Notify {
		switch {
		case i == limits.Receivers:
			b.fail(entry, "a site may have %d receivers", limits.Receivers)
		case entry.Webhook.given() == entry.Slack.given():
			b.fail(entry, "give either webhook or slack, such as slack: {url_env: SLACK_URL}")
		case entry.Slack.given():
			b.receiver(entry.Slack, true)
		default:
			b.receiver(entry.Webhook, false)
		}
	}
}

func (b *builder) receiver(spec receiverSpec, slack bool) {
	r := Receiver{Slack: slack, URL: spec.URL.value, URLEnv: b.variable(spec.URLEnv), SecretEnv: b.variable(spec.SecretEnv), Events: allEvents}
	if len(spec.Events) > 0 {
		r.Events = values(spec.Events)
	}
	for _, event := range spec.Events {
		if !slices.Contains(allEvents, event.value) {
			b.unknown(event, "event", allEvents)
		}
	}
	address, usable := WebAddress(r.URL)
	switch {
	case spec.URL.given() == spec.URLEnv.given():
		b.fail(spec, "give either url or url_env")
	case slack && spec.SecretEnv.given():
		b.fail(spec.SecretEnv, "a Slack message is not signed: remove secret_env")
	case !slack && !spec.SecretEnv.given():
		b.fail(spec, "a webhook is signed: add secret_env")
	case spec.URL.given() && !usable:
		b.fail(spec.URL, "write an address such as https://ops.example.com/halfspan")
	case spec.URL.given() && (address.User != nil || address.RawQuery != "" || slack && !onThisMachine(address)):
		b.fail(spec.URL, "the site file is kept in the database, and a Slack address, a password or a query may be secret: use url_env")
	case slices.ContainsFunc(b.site.Notify, func(other Receiver) bool { return other.Name() == r.Name() }):
		b.fail(spec, "this receiver is listed twice: list it once, with all its events")
	}
	b.site.Notify = append(b.site.Notify, r)
}

// Name tells a site's receivers apart, and holds no secret.
func (r Receiver) Name() string {
	if r.Slack {
		return "slack " + r.URL + r.URLEnv
	}
	return "webhook " + r.URL + r.URLEnv
}
