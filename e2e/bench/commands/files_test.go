//go:build bench && linux

package commands_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"halfspan/e2e/rig"
	"halfspan/supervisor/browser"
	"halfspan/supervisor/record"
	"halfspan/workflows/page"
)

// siteFile has count each of routes, operations and workflows, all at one script.
func siteFile(count int, origin, upstream string) string {
	return fmt.Sprintf("site: Shop\norigin: %s\nupstream: %s\nlimits: {session_burst: 100000}\nlogin: {cookies: [login]}\n", origin, upstream) +
		"routes:\n" + numbered(count, `  page#: {path: /shop.php, query: {do: show#}, controls: {amount: {label: Amount}, pay: {role: button, name: Pay}}}
`) + "operations:\n" + numbered(count, `  pay#:
    request: POST /shop.php
    effects: [pays]
    inputs: {amount: {type: decimal, max: 500}}
    form: {do: pay#, amount: {input: amount}}
    rules: {require: inputs.amount > 1.#}
    succeeds: {status: 200, contains: Paid}
`) + "workflows:\n" + numbered(count, `  job#:
    steps: [{fill: page#.amount, input: amount}, {click: page#.pay, sends: pay#}]
    example: {amount: 25}
`)
}

func TestStart(t *testing.T) { command(t, "--help", "Usage:", "--help") }

func TestCheck(t *testing.T) {
	for _, count := range []int{5, 500, 5000} {
		source := siteFile(count, "https://shop.example", "http://127.0.0.1:3000")
		command(t, fmt.Sprintf("check, %d each of routes, operations, workflows", count), fmt.Sprintf("Workflows: %d.", count), "check", fileOf(t, "site.yaml", source))
		source = strings.NewReplacer("fill: page", "fill: paeg", "sends: pay", "sends: pya").Replace(source)
		command(t, fmt.Sprintf("check, the same with %d faults", 2*count), `unknown operation "pya0"`, "check", fileOf(t, "site.yaml", source))
	}
}

func TestImport(t *testing.T) {
	for _, resources := range []int{5, 250, 2500} {
		description := `{"openapi": "3.0.3", "info": {"title": "Shop", "version": "1"}, "paths": {` + strings.TrimSuffix(numbered(resources, `"/things#/{id}": {
"parameters": [{"name": "id", "in": "path", "required": true, "schema": {"type": "string"}}],
"get": {"operationId": "getThing#", "responses": {"200": {"description": "", "content": @}}},
"put": {"operationId": "putThing#", "requestBody": {"content": @}, "responses": {"200": {"description": "", "content": @}}}},`), ",") +
			`}, "components": {"schemas": {"Thing": {"type": "object", "properties": {` +
			numbered(5, `"displayName#": {"type": "string", "maxLength": 80}, "unitCount#": {"type": "integer", "maximum": 900}, `) + `"open": {"type": "boolean"}}}}}}`
		description = strings.ReplaceAll(description, "@", `{"application/json": {"schema": {"$ref": "#/components/schemas/Thing"}}}`)
		command(t, fmt.Sprintf("import openapi, %d operations", 2*resources), fmt.Sprintf("Drafted %d of", 2*resources), "import", "openapi", fileOf(t, "api.json", description))
	}
}

// The command waits for a person, so this times what follows: the drafting.
func TestRecord(t *testing.T) {
	address, _ := url.Parse("http://127.0.0.1:3000/orders")
	for _, forms := range []int{5, 50, 500} {
		var recording browser.Recording
		for i := range forms {
			at, place := time.Unix(int64(1000+10*i), 0), fmt.Sprint(address, "/part", i)
			gesture := func(action page.Action, label, value string) browser.Gesture {
				return browser.Gesture{At: at.UnixMilli(), Action: action, Address: place, Element: place + label, Title: label, Locator: page.Locator{Label: label}, Type: "text", Value: value}
			}
			recording.Gestures = append(recording.Gestures, gesture(page.Fill, "Title", fmt.Sprint("Order ", i)), gesture(page.Fill, "Amount", fmt.Sprint(i+1, ".50")), gesture(page.Click, "Save", ""))
			target, _ := url.Parse(place)
			recording.Exchanges = append(recording.Exchanges, &browser.Exchange{
				Request: browser.Request{
					Method: http.MethodPost, URL: target, Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}},
					Body: fmt.Appendf(nil, "csrf=k9Xw2mQ7pL4vB8n%d&title=Order+%d&amount=%d.50", i, i, i+1),
				},
				Sent: at, Answered: at, JSON: fmt.Appendf(nil, `{"id":%d}`, 7000+i),
				Response: browser.Response{Status: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}},
			})
		}
		measure(fmt.Sprintf("record, drafting %d steps", 3*forms), *rounds, func() (time.Duration, string) {
			began := time.Now()
			result, err := record.Draft(recording, record.Target{Address: address})
			took := time.Since(began)
			rig.Must(t, err)
			if sends := strings.Count(string(result.YAML), "sends: "); sends != forms {
				t.Fatalf("%d of %d writes were drafted", sends, forms)
			}
			return took, ""
		})
	}
}
