package guardian

import (
	"fmt"
	"strings"

	"halfspan/guardian/decide"
	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
)

func (s *Site) terms(t *turn, job decide.Job, task decide.Task) (decide.Terms, error) {
	terms := decide.Terms{
		Site: s.File.Name, Origin: s.origin, Session: t.ID, Task: task.ID, Subject: subjectOf(job, task), Address: t.Address,
		Workflow: task.Workflow, Description: job.Workflow.Description, Revision: task.Revision, Goal: task.Goal,
		ExpiresAt: t.Now().Add(limits.ApprovalWait),
	}
	for _, send := range job.Guarded() {
		op := send.Operation
		listed := decide.OperationTerms{Name: op.Name, Effects: op.Effects, Times: send.Times}
		if op.Approval != nil {
			rendered, err := op.Approval.Render(job.Values, task.Quotes[op.Name].Facts)
			if err != nil {
				return terms, protocol.Refuse(protocol.Unavailable, "The terms of %s cannot be shown: %s", op.Name, err)
			}
			for _, term := range rendered {
				listed.Terms = append(listed.Terms, decide.Term(term))
			}
		}
		terms.Operations = append(terms.Operations, listed)
	}
	values := s.recordable(job)
	for _, name := range job.Workflow.Inputs.Names() {
		if value, given := values[name]; given {
			terms.Inputs = append(terms.Inputs, decide.Term{Label: name, Value: value.String()})
		}
	}
	if t.Mandate != nil {
		terms.Agent, terms.Steps = t.Mandate.Name, []string{"Call “" + task.Workflow + "” as the API agent “" + t.Mandate.Name + "”"}
		return terms, nil
	}
	for _, step := range job.Steps {
		route, _ := s.File.Route(step.Route)
		control, _ := route.Control(step.Control)
		action := strings.ReplaceAll(string(step.Action), "_", "-")
		terms.Steps = append(terms.Steps, fmt.Sprintf("%s%s “%s”", strings.ToUpper(action[:1]), action[1:], control.Title))
	}
	return terms, nil
}
