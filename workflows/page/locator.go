// Package page names pages and the controls on them. It is shared by the site file and the
// browser, and knows nothing of operations, permits or any particular browser.
package page

// A Locator finds a control. Its texts match exactly, after white space is collapsed, and may
// hold ${inputs.NAME} or ${item}. Those are filled in only inside the browser, so a locator can
// be recorded without recording an input.
type Locator struct {
	Role        string `json:"role,omitempty"`
	Name        string `json:"name,omitempty"` // the accessible name; goes with Role
	Label       string `json:"label,omitempty"`
	Placeholder string `json:"placeholder,omitempty"`
	TestID      string `json:"test_id,omitempty"`
	CSS         string `json:"css,omitempty"`
	Text        string `json:"text,omitempty"` // visible text; alone, or narrowing another kind

	Within string `json:"within,omitempty"` // another control of the route that contains this one
	Frame  string `json:"frame,omitempty"`  // another control of the route: the frame that holds this one
	Row    string `json:"row,omitempty"`    // the whole text of some element in the same row or list item
}

// A Control is something on a page that a step may act on.
type Control struct {
	Name    string  `json:"name"`
	Title   string  `json:"title"` // from the site file, never from the page
	Locator Locator `json:"locator"`
}

// An Action is what a step does to its control.
type Action string

// The actions.
const (
	Click       Action = "click"
	DoubleClick Action = "double_click"
	Fill        Action = "fill"
	Select      Action = "select"
	Check       Action = "check"
	Press       Action = "press"
	Upload      Action = "upload"
)
