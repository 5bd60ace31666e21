//go:build apps

package apps_test

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"halfspan/e2e/apps"
	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
)

func pocketBaseSettings(p *apps.PocketBase) (settings map[string]apps.Object) {
	p.Get("/api/settings", &settings)
	return settings
}

func pocketBaseTitles(p *apps.PocketBase) (titles string) {
	var notes struct{ Items []struct{ Title string } }
	p.Get("/api/collections/notes/records", &notes)
	for _, note := range notes.Items {
		titles += note.Title + "\n"
	}
	return titles
}

func TestPocketBaseSignsInAndWrites(t *testing.T) {
	t.Parallel()
	site, base := apps.Serve(t, "pocketbase.yaml", apps.StartPocketBase)
	want := pocketBaseSettings(base)
	client := site.Open()

	client.Do("done", "add_note", apps.Object{"title": `Call "Zoë" back`})
	if got := pocketBaseTitles(base); got != "Call \"Zoë\" back\n" {
		t.Errorf("the notes are %q", got)
	}

	client.Do("done", "rename", apps.Object{"name": "Field notes"})
	want["meta"]["appName"] = "Field notes"
	if got := pocketBaseSettings(base); !reflect.DeepEqual(got, want) {
		t.Errorf("the settings are %v, want %v", got, want)
	}

	// The token that the supervised browser used stays supervised without its marker.
	writes := site.Writes()
	token := writes[len(writes)-1].Header.Get("Authorization")
	if token == "" || strings.Contains(site.Evidence(), token) {
		t.Fatal("the write had no token, or the evidence holds it")
	}
	site.Refuses(rig.NewBrowser(t, site.Origin), apps.JSON(http.MethodPost, "/api/collections/notes/records", `{"title":"x"}`).With("Authorization", token))
}

func TestPocketBaseRefusesOtherWaysToWrite(t *testing.T) {
	t.Parallel()
	site, base := apps.Serve(t, "pocketbase.yaml", apps.StartPocketBase)
	agent, unmarked := rig.NewAgent(t, site.Origin), rig.NewBrowser(t, site.Origin)
	first := base.SignIn(agent.Browser, base.User)
	note := apps.JSON(http.MethodPost, "/api/collections/notes/records", `{"title":"By hand"}`)
	rename := apps.JSON(http.MethodPatch, "/api/settings", `{"meta":{"appName":"By hand"}}`)

	// Neither token has been sent with the marker when it is first tried without.
	site.Refuses(unmarked, note.With("Authorization", first))
	var renewed struct{ Token string }
	rig.Eventually(t, "a renewal gives another token", func() bool {
		answer := unmarked.Send(apps.JSON(http.MethodPost, "/api/collections/_superusers/auth-refresh", "").With("Authorization", first))
		rig.Must(t, json.Unmarshal([]byte(answer.Body), &renewed))
		return renewed.Token != "" && renewed.Token != first
	})
	for _, login := range []string{first, "Bearer " + first, "bearer " + first, renewed.Token} {
		for _, request := range []rig.Request{
			note, rename,
			rig.Form("/api/collections/notes0000000001/records", "title=By+hand"),
			rig.Form("/api/collections/NOTES/records", "title=By+hand"),
			apps.JSON(http.MethodPost, "/api/batch", `{"requests":[{"method":"POST","url":"/api/collections/notes/records","body":{"title":"By hand"}}]}`),
			apps.JSON(http.MethodPost, "/api/collections/_superusers/impersonate/anyone", `{}`),
			rig.Get("/api/backups"),
		} {
			site.Refuses(agent.Browser, request.With("Authorization", login))
			site.Refuses(unmarked, request.With("Authorization", login))
		}
	}
	if got := pocketBaseTitles(base); got != "" || pocketBaseSettings(base)["meta"]["appName"] != "Acme" {
		t.Fatalf("a refused write was made; the notes are %q", got)
	}

	person := rig.NewBrowser(t, site.Origin)
	token := base.SignIn(person, apps.Colleague)
	person.Send(note.With("Authorization", token))
	person.Send(rename.With("Authorization", token))
	if got := pocketBaseTitles(base); got != "By hand\n" || pocketBaseSettings(base)["meta"]["appName"] != "By hand" {
		t.Errorf("a person's writes were not made; the notes are %q", got)
	}
}

func TestPocketBaseRenewalKeepsTheTask(t *testing.T) {
	t.Parallel()
	site, base := apps.Serve(t, "pocketbase.yaml", apps.StartPocketBase)
	agent := rig.NewAgent(t, site.Origin)
	first := base.SignIn(agent.Browser, base.User)
	state, err := agent.StartTask(t.Context(), rig.Assignment("rename", apps.Object{"name": "Renewed"}), protocol.Credentials{Header: first})
	rig.Must(t, err)
	agent.Task = state.Task
	var renewed struct{ Token string }
	rig.Eventually(t, "a renewal gives another token", func() bool {
		answer := agent.Send(apps.JSON(http.MethodPost, "/api/collections/_superusers/auth-refresh", "").With("Authorization", first))
		rig.Must(t, json.Unmarshal([]byte(answer.Body), &renewed))
		return renewed.Token != "" && renewed.Token != first
	})

	var served map[string]apps.Object
	rig.Must(t, json.Unmarshal([]byte(agent.Send(rig.Get("/api/settings").With("Authorization", renewed.Token)).Body), &served))
	served["meta"]["appName"] = "Renewed"
	body, err := json.Marshal(apps.Object{"meta": served["meta"], "batch": served["batch"], "trustedProxy": served["trustedProxy"], "rateLimits": served["rateLimits"]})
	rig.Must(t, err)
	permitted, err := agent.Clear(agent.Steps(), apps.JSON(http.MethodPatch, "/api/settings", string(body)).With("Authorization", renewed.Token))
	rig.Must(t, err)
	agent.Send(permitted)
	if got := pocketBaseSettings(base)["meta"]["appName"]; got != "Renewed" {
		t.Errorf("the name is %q", got)
	}
}
