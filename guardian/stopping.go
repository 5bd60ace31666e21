package guardian

import (
	"strings"

	"halfspan/guardian/decide"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/guardian/review"
	"halfspan/store"
	"halfspan/workflows"
)

// stopID stands for all of a site's sessions among the terminations that proxies mirror.
func stopID(origin string) string { return "site " + origin }

// StopSite stops every agent on a site, permits already issued included, or lets them go on.
func (g *Guardian) StopSite(origin string, stop bool, by evidence.Person) error {
	origin = strings.ToLower(strings.TrimSuffix(origin, "/"))
	err := g.administer(func(t *turn) error {
		site := standingOf(t.Tx, origin)
		if site.Generation == 0 {
			return protocol.Refuse(protocol.NotFound, "No site has that origin.")
		}
		site.Stopped = stop
		t.SetTerminatedFor(stopID(origin), stop)
		t.record("stop", "", map[string]any{"site": origin, "stopped": stop, "person": by})
		return nil
	})
	if err == nil {
		g.mirror.setTerminated(stopID(origin), stop)
	}
	return err
}

// Stopped reports whether StopSite is in force.
func (s *Site) Stopped() (stopped bool, err error) {
	err = s.g.store.Change("", func(tx *store.Tx) error {
		stopped = standingOf(tx, s.origin).Stopped
		return nil
	})
	return stopped, err
}

func checkRunning(tx *store.Tx, origin string) error {
	if standingOf(tx, origin).Stopped {
		return protocol.Refuse(protocol.Terminated, "The site's owner has stopped all agents.")
	}
	return nil
}

// Terminate stops a session for good, with its permits and its grant, and holds its subject.
func (g *Guardian) Terminate(sessionID, cause string, by evidence.Person) error {
	if !isID(sessionID) {
		return protocol.Refuse(protocol.NotFound, "There is no such session.")
	}
	var login decide.Login
	err := g.change(sessionID, func(t *turn) error {
		if t.Site == "" {
			return protocol.Refuse(protocol.NotFound, "There is no such session.")
		}
		if login = t.Login; t.Status != protocol.SessionTerminated {
			t.hold(Hold{ID: newID("h"), Verdict: review.Terminate, Reason: cause}, nil)
			t.terminate(cause)
			t.record(evidence.Hold, "", statusRecord{Status: "ordered", Person: &by})
		}
		return nil
	})
	if err == nil {
		g.mirror.bindAll(login.Current, binding{sessionID, login.User})
		g.mirror.setTerminated(sessionID, true)
	}
	return err
}

func (t *turn) terminate(cause string) {
	if t.Status == protocol.SessionTerminated {
		return
	}
	t.end(protocol.SessionTerminated, cause)
	t.SetTerminated(true)
	t.announce(workflows.SessionTerminated, t.ID)
	for _, c := range t.Login.Current {
		t.Bind(c.Fingerprint, t.Login.User) // Another session may have bound it since.
	}
	t.Notify(t.ID)
}
