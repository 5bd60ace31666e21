package protocol

import (
	"encoding/json"

	"halfspan/workflows/page"
)

// A Manifest is agent.json: what a site publishes to agents. Reading it grants nothing.
type Manifest struct {
	Site     string `json:"site"`
	Origin   string `json:"origin"`
	Revision string `json:"revision"`
	// Console is the origin of the approval pages, which a supervised browser never opens.
	Console string `json:"console"`
	// OtherOrigins may be navigated to, as for single sign-on.
	OtherOrigins []string     `json:"other_origins,omitempty"`
	Login        Login        `json:"login"`
	Routes       []page.Route `json:"routes"`
	// Alerts is a CSS selector for the site's messages, beyond role=alert.
	Alerts    string     `json:"alerts,omitempty"`
	Workflows []Workflow `json:"workflows"`
	// Operations are those that API agents may call.
	Operations []Operation `json:"operations,omitempty"`
}

// Login says what carries a site's login, and how to sign in.
type Login struct {
	Cookies []string `json:"cookies,omitempty"` // names, in which * stands for any text
	Header  string   `json:"header,omitempty"`
	// Steps need no proposals. They run on landing at the first step's route.
	Steps []Step `json:"steps,omitempty"`
}

// A Workflow is a published job.
type Workflow struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Revision    string   `json:"revision"`
	Start       string   `json:"start"`
	Inputs      []Input  `json:"inputs"`
	Steps       []Step   `json:"steps"`
	Effects     []string `json:"effects,omitempty"`
	Approval    bool     `json:"approval,omitempty"`
}

// An Input describes one value that a task takes.
type Input struct {
	Name        string `json:"name"`
	Type        string `json:"type"` // string, enum, integer, decimal, boolean, list or file
	Description string `json:"description,omitempty"`
	// Bounds is a short phrase, such as "0.01 to 500.00" or "checking|savings".
	Bounds    string          `json:"bounds,omitempty"`
	Required  bool            `json:"required"`
	Default   json.RawMessage `json:"default,omitempty"`
	Sensitive bool            `json:"sensitive,omitempty"`
}

// Inputs are values by name. They stay raw JSON, so that no number passes through a float.
type Inputs map[string]json.RawMessage

// A File is the value of a file input. Its content stays with the client.
type File struct {
	Name   string `json:"name"`
	Type   string `json:"type"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"` // lower-case hex
}

// A Step is one action on one control.
type Step struct {
	ID      string      `json:"id"`
	Action  page.Action `json:"action"`
	Route   string      `json:"route"`
	Control string      `json:"control"`
	// Input names the task input that the step enters, if any.
	Input string `json:"input,omitempty"`
	// Secret names the client's own secret that a sign-in step enters.
	Secret string `json:"secret,omitempty"`
	// Value is the text to type, the option to select, "true" or "false" to check, or the key
	// to press. One that comes from an input is given only in a Task.
	Value string `json:"value,omitempty"`
	// Item fills ${item} in locators, in a step that repeats over a list.
	Item string `json:"item,omitempty"`
	// Optional steps are skipped when their control is not on the page.
	Optional bool `json:"optional,omitempty"`
	// AcceptDialog answers a confirm or beforeunload dialog with OK instead of dismissing it.
	AcceptDialog bool `json:"accept_dialog,omitempty"`
	// Then is the route on which the step must end, if the site file says so.
	Then    string   `json:"then,omitempty"`
	Sends   []Send   `json:"sends,omitempty"`
	Effects []string `json:"effects,omitempty"`
}

// A Send is a request that a step causes.
type Send struct {
	Operation string        `json:"operation"`
	Method    string        `json:"method"`
	Path      page.Template `json:"path"`
	// Times is exactly how often the step sends it.
	Times int `json:"times"`
	// Permit says that the request must be held and submitted for review.
	Permit bool `json:"permit"`
}
