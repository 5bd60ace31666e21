package decide

import "time"

// Terms are all that a person is shown and signs. Their JSON is hashed once and kept as it is.
type Terms struct {
	Site   string `json:"site"`
	Origin string `json:"origin"`

	Session string `json:"session"`
	Task    string `json:"task"`
	// Subject is empty when nothing trusted names whom the agent acts for.
	Subject string `json:"subject,omitempty"`
	Address string `json:"address"`
	// Agent is an API agent's registered name.
	Agent string `json:"agent,omitempty"`

	Workflow    string `json:"workflow"`
	Description string `json:"description,omitempty"`
	Revision    string `json:"revision"`
	// Goal is the agent's own, unverified words.
	Goal string `json:"goal"`

	Operations []OperationTerms `json:"operations"`
	Inputs     []Term           `json:"inputs"`
	Steps      []string         `json:"steps"`
	ExpiresAt  time.Time        `json:"expires_at"`

	Pause *Pause `json:"pause,omitempty"`
}

// A Pause is the one proposal that a model held back. Reason is its words, and Explanation the agent's.
type Pause struct {
	Step        string `json:"step"`
	Action      string `json:"action"`
	Reason      string `json:"reason"`
	Explanation string `json:"explanation"`
}

// OperationTerms are the terms of one operation that the task will send.
type OperationTerms struct {
	Name    string   `json:"name"`
	Effects []string `json:"effects,omitempty"`
	Times   int      `json:"times"`
	Terms   []Term   `json:"terms,omitempty"`
}

// A Term is one labelled line.
type Term struct {
	Label string `json:"label"`
	Value string `json:"value"`
}
