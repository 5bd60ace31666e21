package classify_test

import (
	"encoding/json"
	"net/http"
	"os/exec"
	"slices"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
)

func TestWebBotAuth(t *testing.T) {
	t.Parallel()
	var signed struct {
		Directory json.RawMessage
		Cases     map[string]map[string]string
	}
	directory := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Write(signed.Directory) })
	agent, unlisted, down := rig.NewApp(t, directory), rig.NewApp(t, directory), rig.NewApp(t, http.NotFoundHandler())
	site := rig.Start(t, "site: Signed\norigin: http://127.0.0.1:1\nupstream: http://127.0.0.1:2\nsigned_agents: ["+agent.URL+", "+down.URL+"]\n", http.NotFoundHandler())
	sign := func(as string) {
		output, err := exec.Command("node", "sign.js", site.Origin+"/write", as, unlisted.URL).Output()
		rig.Must(t, err)
		rig.Must(t, json.Unmarshal(output, &signed))
	}
	supervised := func(name string) bool {
		request := rig.Form("/write", "")
		for header, value := range signed.Cases[name] {
			request = request.With(header, value)
		}
		before := site.App.Count(http.MethodPost, "/write")
		refused := rig.NewBrowser(t, site.Origin).Send(request).Refusal == protocol.UnlistedWrite
		if arrived := site.App.Count(http.MethodPost, "/write") > before; arrived == refused {
			t.Errorf("%s: refused is %v, and arrived is %v", name, refused, arrived)
		}
		return refused
	}

	sign(agent.URL)
	for name := range signed.Cases {
		if want := slices.Contains([]string{"ed25519", "rsa", "dictionary", "unnamed"}, name); supervised(name) != want {
			t.Errorf("%s: supervised should be %v", name, want)
		}
	}
	if len(signed.Cases) != 10 || len(unlisted.Received()) > 0 {
		t.Errorf("%d cases ran, and an unlisted agent was asked %d times", len(signed.Cases), len(unlisted.Received()))
	}
	if agent.Close(); !supervised("ed25519") || supervised("forged") {
		t.Error("the keys were lost with the agent's directory")
	}
	if sign(down.URL); !supervised("ed25519") {
		t.Error("an agent whose keys cannot be had passed as unknown")
	}
}
