package notify

import (
	"encoding/json"
	"strings"
	"time"

	"halfspan/workflows"
)

// A Message says that something happened, and where in the console to look.
type Message struct {
	// ID is the same on every try.
	ID    string
	Event workflows.Event
	At    time.Time
	// About is the ID of the approval, hold, session or dispatch.
	Site, Origin, Console, Session, About string
}

func (m Message) describe() (sentence, link string) {
	switch m.Event {
	case workflows.ApprovalWaiting:
		return "An agent is waiting for approval", m.Console + "/approvals/" + m.About
	case workflows.SessionPaused:
		return "An agent was paused", m.Console + "/holds/" + m.About
	case workflows.SessionTerminated:
		return "An agent's session was terminated", m.Console + "/sessions/" + m.About
	default:
		return "The outcome of a write is uncertain", m.Console + "/dispatches"
	}
}

type object = map[string]any

func (m Message) webhook() []byte {
	_, link := m.describe()
	return encode(object{
		"type": m.Event, "timestamp": m.At.UTC().Format(time.RFC3339Nano),
		"data": object{"id": m.About, "session": m.Session, "site": m.Origin, "url": link},
	})
}

// slackText escapes Slack's control characters. Compatible servers read a bare @channel as a
// mention, which a zero-width space prevents.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b").Replace

func (m Message) slack() []byte {
	sentence, link := m.describe()
	return encode(object{"text": sentence + " at " + slackText(m.Site) + ": <" + slackText(link) + ">", "unfurl_links": false})
}

func encode(o object) []byte {
	encoded, _ := json.Marshal(o) // Strings and flags always encode.
	return encoded
}
