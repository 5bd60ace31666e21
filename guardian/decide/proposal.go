package decide

import (
	"slices"
	"strings"

	"halfspan/guardian/protocol"
	"halfspan/workflows"
	"halfspan/workflows/limits"
	"halfspan/workflows/page"
)

// Report gives up the local permit that a result names, and reports whether there was one.
// A step that sends under permits is moved past by its dispatches, never by the client's word.
func (s *Session) Report(job Job, result protocol.StepResult) bool {
	if !s.HasOpenTask() || s.Task.Local == nil || s.Task.Local.ID != result.Permit {
		return false
	}
	s.Task.Local = nil
	if result.Done && len(guardedSends(job.Steps[s.Task.Next])) == 0 {
		s.Task.Next++
	}
	return true
}

// CheckProposal makes the programmed checks of a proposal, and changes nothing. Rules were checked
// when the task started, on inputs and facts that cannot have changed since.
func (s *Session) CheckProposal(clock Clock, job Job, p protocol.Proposal) (protocol.Verdict, error) {
	if err := s.CheckLive(clock); err != nil {
		return "", err
	}
	if s.Task != nil && s.Task.ID != p.Task {
		return "", protocol.Refuse(protocol.NoOpenTask, "That is not this session's task.")
	}
	if d, ok := find(s.TaskDispatches(), func(d *Dispatch) bool { return d.Step == p.Step }); ok && (!s.HasOpenTask() || job.Steps[s.Task.Next].ID != p.Step) {
		return "", d.Refusal()
	}
	if err := s.CheckOpen(clock); err != nil {
		return "", err
	}
	if s.Task.Proposals >= limits.ProposalsPerTask {
		return "", protocol.Refuse(protocol.NoOpenTask, "The task has had its %d proposals.", limits.ProposalsPerTask)
	}
	if err := s.Task.Approval.CheckGranted(clock); err != nil {
		return "", err
	}
	if p.Observation.Sequence <= s.Observation {
		return "", protocol.Refuse(protocol.StaleObservation, "The observation's sequence must be above %d.", s.Observation)
	}
	if age := p.Observation.AgeMS; age < 0 || age > limits.ObservationAge.Milliseconds() {
		return "", protocol.Refuse(protocol.StaleObservation, "The observation is more than %s old.", limits.ObservationAge)
	}
	step := job.Steps[s.Task.Next]
	if p.Step != step.ID {
		return "", protocol.Refuse(protocol.WrongStep, "The task's next step is %s.", step.ID)
	}
	if names := job.Workflow.Inputs.Differing(job.Values, p.Arguments); len(names) > 0 {
		return "", protocol.Refuse(protocol.ArgumentsDiffer, "These are not the task's inputs: %.200s.", strings.Join(names, ", "))
	}
	if !slices.Equal(slices.Sorted(slices.Values(p.Effects)), slices.Sorted(slices.Values(step.Effects))) {
		return "", protocol.Refuse(protocol.EffectsDiffer, "Step %s declares the effects [%s].", step.ID, strings.Join(step.Effects, ", "))
	}
	return checkPage(step, p.Observation)
}

func checkPage(step workflows.Step, seen page.Observation) (protocol.Verdict, error) {
	control := seen.Control(step.Control)
	elsewhere := seen.Route != step.Route
	if step.Optional && (elsewhere || control.Count == 0 || (control.Count == 1 && control.Hidden && step.Action != page.Upload)) {
		return protocol.Skip, nil
	}
	if elsewhere {
		return "", protocol.Refuse(protocol.WrongPage, "Step %s is on route %s, and the page is not.", step.ID, step.Route)
	}
	if obstacle := control.Obstacle(step.Action); obstacle != "" {
		return "", protocol.Refuse(protocol.ControlUnusable, "Control %s.%s %s.", step.Route, step.Control, obstacle)
	}
	return protocol.Allow, nil
}

// Carry acts on the verdict of CheckProposal. A new local permit replaces any earlier one.
func (s *Session) Carry(clock Clock, verdict protocol.Verdict, permitID string) protocol.Decision {
	if verdict == protocol.Skip {
		s.Task.Local = nil
		s.Task.Next++
		return protocol.Decision{Verdict: verdict}
	}
	s.Task.Started = true
	s.Task.Local = &LocalPermit{ID: permitID, ExpiresAt: clock.Now().Add(limits.LocalPermit)}
	return protocol.Decision{Verdict: verdict, Permit: permitID, ExpiresAt: s.Task.Local.ExpiresAt}
}

// Unsent returns the next step's sends under permits, each with the times that are left.
func (s *Session) Unsent(job Job) []workflows.Send {
	step := job.Steps[s.Task.Next]
	sends := guardedSends(step)
	for i, send := range sends {
		sends[i].Times = len(s.freeOrdinals(step, send))
	}
	return slices.DeleteFunc(sends, func(send workflows.Send) bool { return send.Times == 0 })
}
