//go:build apps

package apps_test

import (
	"html"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"halfspan/e2e/apps"
	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
)

const (
	wikiPage   = "wiki:welcome"
	wikiEditor = "/doku.php?id=" + wikiPage + "&do=edit"
	wikiImage  = "wiki:dokuwiki-128.png"
)

var wikiHidden = regexp.MustCompile(`<input type="hidden" name="(\w+)" value="([^"]*)"`)

func wikiSignIn(browser rig.Browser) {
	browser.Send(rig.Form("/doku.php?id=start", "sectok=&id=start&do=login&u="+apps.User+"&p="+apps.Password))
}

// wikiEdit is what the editor's form would send for the browser.
func wikiEdit(t *testing.T, browser rig.Browser, text string) url.Values {
	t.Helper()
	_, form, found := strings.Cut(browser.Send(rig.Get(wikiEditor)).Body, `id="dw__editform"`)
	if !found {
		t.Fatal("the page has no editor")
	}
	form, _, _ = strings.Cut(form, "</form>")
	fields := url.Values{"wikitext": {text}, "summary": {"Edit"}, "do[save]": {"1"}}
	for _, hidden := range wikiHidden.FindAllStringSubmatch(form, -1) {
		fields.Set(hidden[1], html.UnescapeString(hidden[2]))
	}
	return fields
}

func TestDokuWikiEditsOnePage(t *testing.T) {
	t.Parallel()
	site, wiki := apps.Serve(t, "dokuwiki.yaml", apps.StartDokuWiki)
	client := site.Open()
	const text = "====== Welcome ======\n\n  * Zoë says <b>hello</b> & more\n  * 100%"
	client.Do("done", "edit_page", apps.Object{"page": wikiPage, "text": text, "summary": "Shorten"})
	client.Start("refused invalid_input", "edit_page", apps.Object{"page": "wiki:syntax", "text": text, "summary": ""})
	client.Start("refused invalid_input", "edit_page", apps.Object{"page": wikiPage, "text": " \n", "summary": "Delete it"})
	if got := wiki.Page(wikiPage); got != text {
		t.Errorf("the page is %q", got)
	}
}

func TestDokuWikiBindsItsHiddenFields(t *testing.T) {
	t.Parallel()
	site, wiki := apps.Serve(t, "dokuwiki.yaml", apps.StartDokuWiki)
	agent, original := rig.NewAgent(t, site.Origin), wiki.Page(wikiPage)
	wikiSignIn(agent.Browser)
	save := wikiEdit(t, agent.Browser, "Mine").Encode()
	task := func(text string) protocol.Assignment {
		return rig.Assignment("edit_page", apps.Object{"page": wikiPage, "text": text, "summary": "Edit"})
	}

	rig.Must(t, agent.Start(task("Mine")))
	local := agent.Steps()
	for _, changed := range []string{
		strings.Replace(save, "prefix=.", "prefix=Smuggled.", 1), strings.Replace(save, "suffix=", "suffix=Smuggled", 1),
		save + "&wikitext=Smuggled", save + "&id=wiki:syntax", save + "&do%5Bpreview%5D=1",
	} {
		if _, err := agent.Clear(local, rig.Form(wikiEditor, changed)); protocol.AsProblem(err) == nil {
			t.Errorf("%s: got %v, want a refusal", changed, err)
		}
	}

	// With a bad token DokuWiki answers 200 and saves nothing.
	stale := wikiEdit(t, agent.Browser, "Stale")
	stale.Set("sectok", "stale")
	agent.Send(agent.Permit(task("Stale"), rig.Form(wikiEditor, stale.Encode())))
	if outcome := agent.Record().Dispatches[0].Outcome; outcome != protocol.Failed || wiki.Page(wikiPage) != original {
		t.Fatalf("the outcome is %s, and the page %.80q", outcome, wiki.Page(wikiPage))
	}
	agent.Send(agent.Permit(task("Mine"), rig.Form(wikiEditor, save)))
	if got := wiki.Page(wikiPage); got != "Mine" {
		t.Errorf("the page is %.80q", got)
	}
}

func TestDokuWikiRefusesOtherWaysToWrite(t *testing.T) {
	t.Parallel()
	site, wiki := apps.Serve(t, "dokuwiki.yaml", apps.StartDokuWiki)
	person, agent, original := rig.NewBrowser(t, site.Origin), rig.NewAgent(t, site.Origin), wiki.Page(wikiPage)
	wikiSignIn(person)
	edit := wikiEdit(t, person, "A person's words")
	person.Send(rig.Form(wikiEditor, edit.Encode()))
	revert := "id=" + wikiPage + "&rev=" + edit.Get("date") + "&sectok="
	remove := "delete=" + wikiImage + "&sectok="
	hasImage := func() bool {
		_, err := os.Stat(filepath.Join(wiki.Data, "media", strings.ReplaceAll(wikiImage, ":", "/")))
		return err == nil
	}

	wikiSignIn(agent.Browser)
	fields := wikiEdit(t, agent.Browser, "An agent's words")
	save, token := fields.Encode(), fields.Get("sectok")
	requests := []rig.Request{
		rig.Form(wikiEditor, save), rig.Form("/index.php", save), rig.Form("/", save), rig.Form("/doku.php/x", save),
		rig.Form(wikiEditor, save+"&do%5Bpreview%5D=1"),
		rig.Form("/doku.php?id=start", "sectok=&id=start&do=login&u=x&p=x&"+save),
		rig.Form("/doku.php?id=start&do=login", save),
		rig.Form("/lib/exe/ajax.php", "call=lock&"+save),
		rig.Form("/lib/exe/ajax.php?call=mediaupload&ow=true&qqfile=dokuwiki-128.png&ns=wiki&sectok="+token, "An upload"),
		rig.Get("/lib/exe/mediamanager.php?" + remove + token),
	}
	for _, path := range []string{"/doku.php", "/doku.php/x", "/index.php", "/", "/x", "/doku.php/"} {
		for _, action := range []string{"do=revert", "do=show&do=revert", "do%5Brevert%5D=1", "do=REVERT", "do=re-vert", "do=rev0ert%21", "+do=revert"} {
			requests = append(requests, rig.Get(path+"?"+action+"&"+revert+token))
		}
		requests = append(requests, rig.Get(path+"?do=media&"+remove+token),
			rig.Get(path+"?do=save&id="+wikiPage+"&sectok="+token), // This saves an empty text, which deletes the page.
			rig.Get(path+"?do=media&mediado=delete&image="+wikiImage+"&sectok="+token))
	}
	// Each of the login's two cookies keeps its holder supervised without the marker.
	var logins []string
	for cookie := range strings.SplitSeq(agent.Cookie(), "; ") {
		if strings.HasPrefix(cookie, "D") {
			logins = append(logins, cookie)
		}
	}
	if len(logins) != 2 {
		t.Fatalf("the login has %d cookies", len(logins))
	}
	for _, request := range requests {
		site.Refuses(agent.Browser, request)
	}
	for _, cookie := range logins {
		site.Refuses(rig.NewBrowser(t, site.Origin), rig.Get("/doku.php?do=revert&"+revert+token).With("Cookie", cookie))
	}
	if got := wiki.Page(wikiPage); got != "A person's words" || !hasImage() {
		t.Fatalf("the page is %.80q, and the image is there: %t", got, hasImage())
	}

	// The same reads do write, for a person.
	person.Send(rig.Get("/doku.php?do=revert&" + revert + edit.Get("sectok")))
	person.Send(rig.Get("/lib/exe/mediamanager.php?" + remove + edit.Get("sectok")))
	if got := wiki.Page(wikiPage); got != original || hasImage() {
		t.Errorf("the page is %.80q, and the image is there: %t", got, hasImage())
	}
}
