package enforce

import (
	"net/http"
	"strconv"

	"halfspan/guardian/protocol"
	"halfspan/workflows"
)

// admitAgent is admit for an API agent, which may do only what it has a permit for, and read what is public.
func (c *call) admitAgent(r *http.Request) error {
	// The application must take the caller from Halfspan alone.
	r.Header.Del("Cookie")
	switch {
	case c.identified.Kind == workflows.PublicRead:
		c.sessionID = "" // There is no login to follow.
		return nil
	case c.identified.Kind != workflows.Guarded || c.claims.Session == "":
		return protocol.Refuse(protocol.PermitRequired, "An API agent needs a permit for this. Ask for one at %s.", protocol.DecisionsPath)
	case c.claims.Agent == "":
		return protocol.Refuse(protocol.PermitInvalid, "The permit is a browser session's.")
	}
	return nil
}

// dispatchForAgent sends the request as the agent's subject, and gives the agent only what the
// operation returns. The application writes to nothing that the agent can see.
func (c *call) dispatchForAgent(w http.ResponseWriter, r *http.Request) {
	r.Header.Set(protocol.SubjectHeader, c.claims.Subject)
	r.Header.Set(protocol.AgentHeader, c.claims.Agent)
	c.site.AttachCredential(r.Header)
	answer := newRecorder(sink{http.Header{}}, true, func() {})
	w.Header().Set(protocol.DispatchHeader, c.dispatchID)
	c.dispatch(answer, r)

	response, returns := answer.response(), c.identified.Operation.Returns
	if response.Header.Get(protocol.RefusalHeader) == string(protocol.UpstreamFailed) {
		protocol.Refuse(protocol.UpstreamFailed, "The application did not answer.").Write(w)
		return
	}
	body, contentType, withheld := response.Body, "application/json", ""
	var err error
	switch {
	case response.Unreadable:
		withheld = "too large or not decodable"
	case len(body) == 0:
	case returns == nil:
		withheld = "the operation returns nothing"
	case returns.All():
		contentType = response.Header.Get("Content-Type")
	case response.Status/100 != 2:
		withheld = "not a success"
	default:
		if body, err = returns.Apply(body); err != nil {
			withheld = "not JSON that can be filtered"
		}
	}
	if withheld != "" {
		body = []byte("{}")
		w.Header().Set(protocol.WithheldHeader, withheld)
	}
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(response.Status)
	w.Write(body)
}

type sink struct{ header http.Header }

func (s sink) Header() http.Header       { return s.header }
func (sink) Write(p []byte) (int, error) { return len(p), nil }
func (sink) WriteHeader(int)             {}
