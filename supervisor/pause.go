package supervisor

import "halfspan/guardian/protocol"

// notePause tells apart a pause of this session's task, which can be awaited, from a hold that
// only a person's word can tell the end of. It needs the guardian's latest record of the task.
func (s *session) notePause(r *Result, retry string) {
	s.held = nil
	if r.Status != Paused {
		return
	}
	switch {
	case r.Approval == nil:
		r.Next = "Tell your user that an owner of the site must clear the hold in its console. After that, call start_task again."
	case s.task != nil && s.task.Approval != nil && s.task.Approval.URL == r.Approval.URL:
		r.Next = "Give your user the approval link, then call await_decision. Once it is approved, propose the remaining steps."
		return
	default:
		r.Next = "The pause is another session's. Give your user its link, and once a person has approved it, call " + retry + " again."
	}
	s.held = &protocol.Problem{Code: protocol.Paused, Detail: "When this session last asked, its user's agents were paused.", Next: r.Next, Approval: r.Approval}
}
