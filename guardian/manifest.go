package guardian

import (
	"encoding/json"
	"maps"
	"slices"

	"halfspan/guardian/protocol"
	"halfspan/workflows"
	"halfspan/workflows/page"
)

// Manifest is what the site publishes to agents.
func (s *Site) Manifest() protocol.Manifest {
	file := s.File
	m := protocol.Manifest{
		Site: file.Name, Origin: s.origin, Revision: file.Revision, Console: s.g.console, OtherOrigins: file.OtherOrigins,
		Login:  protocol.Login{Cookies: file.Login.Cookies, Header: file.Login.Header, Steps: wireSteps(file.Login.Steps)},
		Routes: append([]page.Route{}, file.Routes...), Alerts: file.Alerts, Workflows: []protocol.Workflow{},
	}
	for _, workflow := range file.Workflows {
		if s.published[workflow.Name] != nil {
			m.Workflows = append(m.Workflows, wireWorkflow(workflow))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(file.Operations)) {
		if op := file.Operations[name]; op.Call != nil {
			m.Operations = append(m.Operations, protocol.Operation{
				Name: name, Description: op.Description, Method: op.Request.Method, Path: op.Request.Path.String(),
				Inputs: wireWorkflow(op.Call).Inputs, Effects: op.Effects, Approval: op.Approval != nil,
			})
		}
	}
	return m
}

func wireWorkflow(w *workflows.Workflow) protocol.Workflow {
	wire := protocol.Workflow{
		Name: w.Name, Description: w.Description, Revision: w.Revision, Start: w.Start,
		Inputs: []protocol.Input{}, Steps: wireSteps(w.Steps), Effects: w.Effects, Approval: w.NeedsApproval(),
	}
	for _, in := range w.Inputs {
		input := protocol.Input{
			Name: in.Name, Type: string(in.Type), Description: in.Description, Bounds: in.Bounds(), Required: in.Required(), Sensitive: in.Sensitive,
		}
		if in.Default != nil && !in.Sensitive {
			input.Default, _ = json.Marshal(in.Default) //nolint:errchkjson // A Value holds only strings and integers.
		}
		wire.Inputs = append(wire.Inputs, input)
	}
	return wire
}

func wireSteps(steps []workflows.Step) []protocol.Step {
	wire := make([]protocol.Step, len(steps))
	for i, s := range steps {
		wire[i] = protocol.Step{
			ID: s.ID, Action: s.Action, Route: s.Route, Control: s.Control, Input: s.Input, Secret: s.Secret, Value: s.Value,
			Item: s.Item, Optional: s.Optional, AcceptDialog: s.AcceptDialog, Then: s.Then, Effects: s.Effects,
		}
		for _, send := range s.Sends {
			op := send.Operation
			wire[i].Sends = append(wire[i].Sends, protocol.Send{
				Operation: op.Name, Method: op.Request.Method, Path: op.Request.Path, Times: send.Times, Permit: op.Guarded,
			})
		}
	}
	return wire
}
