package page

// An Observation is a client's claim about the page in front of it. It never holds an input
// value, page text, a query or a fragment.
type Observation struct {
	// Sequence rises with each observation of a session, so that an older one can be refused.
	Sequence int64 `json:"sequence"`
	// AgeMS is how long before it was sent the page was looked at.
	AgeMS int64 `json:"age_ms,omitempty"`
	// Route and Template are empty on a page that is no configured route.
	Route    string         `json:"route"`
	Template string         `json:"template,omitempty"`
	Controls []ControlState `json:"controls"`
}

// ControlState is what was seen of one configured control. The flags describe a single match.
type ControlState struct {
	Name     string  `json:"name"`
	Title    string  `json:"title,omitempty"`
	Locator  Locator `json:"locator,omitzero"`
	Count    int     `json:"count"`
	Hidden   bool    `json:"hidden,omitempty"`
	Disabled bool    `json:"disabled,omitempty"`
	ReadOnly bool    `json:"read_only,omitempty"`
	Covered  bool    `json:"covered,omitempty"`
	Checked  bool    `json:"checked,omitempty"`
}

// Control returns the named control's state, with a zero Count if it was not observed.
func (o Observation) Control(name string) ControlState {
	for _, c := range o.Controls {
		if c.Name == name {
			return c
		}
	}
	return ControlState{Name: name}
}

// Obstacle says why the action cannot be done on this control, or is empty if it can.
func (c ControlState) Obstacle(action Action) string {
	switch {
	case c.Count == 0:
		return "is not on the page"
	case c.Count != 1:
		return "matches more than one element"
	case c.Disabled:
		return "is disabled"
	case action == Upload:
		return "" // Pages hide file inputs behind buttons of their own.
	case c.Hidden:
		return "is hidden"
	case c.Covered:
		return "is covered by another element"
	case c.ReadOnly && action == Fill:
		return "is read-only"
	}
	return ""
}
