package supervisor

import (
	"cmp"
	"context"

	"halfspan/guardian/protocol"
	"halfspan/workflows/limits"
)

// A Job is one task to do from start to end, with no agent.
type Job struct {
	// Site may be empty if there is only one.
	Site string
	protocol.Assignment
	// WaitOnPause waits for a person to lift a pause or to give consent, instead of returning it.
	WaitOnPause bool
	// OnApproval, if set, is given each approval that the job is about to wait for.
	OnApproval func(protocol.Approval)
	// OnStep, if set, hears of each step as it ends.
	OnStep func(StepResult)
	// OnStuck, if set, is shown the page on which a job stopped short.
	OnStuck func(Diagnosis)
}

// Run does a job in a session of its own. Its status is one that Propose gives: an approval that
// is denied or expires is Refused, with that code.
func (v *Supervisor) Run(ctx context.Context, job Job) Result {
	job.Goal = cmp.Or(job.Goal, "Run the workflow "+job.Workflow+".")
	if origin, ok := v.apiOrigin(job.Site); ok {
		return v.runAPI(ctx, origin, job)
	}
	s, address, err := v.connect(ctx, job.Site, v.logins)
	if err != nil {
		return Failure(err)
	}
	id := s.guardian.Session
	defer v.CloseSession(context.WithoutCancel(ctx), id)

	// The landing page matters only as the place where a site may ask for a sign-in.
	if len(s.manifest.Login.Steps) > 0 {
		if r := v.in(ctx, id, func(agentSession) Result { return s.arrive(ctx, address) }); r.Status != OK {
			return r
		}
	}
	r := v.StartTask(ctx, id, job.Assignment)
	if r.Status == OK {
		r = v.finish(ctx, id, job, r)
	}
	if job.OnStuck != nil && !r.Status.Passed() {
		v.in(ctx, id, func(agentSession) Result {
			job.OnStuck(s.diagnose(ctx))
			return Result{}
		})
	}
	if r.Status == Paused {
		// Closing the session withdraws its request, so no approval can resume this run.
		where := "in its console"
		if r.Approval != nil {
			where = "from the approval's page"
		}
		r.Next = "This run is over. An owner of the site must clear the hold, " + where + ". Then run it again, with --wait to stay for a decision."
	}
	r.Session = id
	return r
}

func (v *Supervisor) runAPI(ctx context.Context, origin string, job Job) Result {
	r := v.openAPI(ctx, origin)
	if r.Status != OK {
		return r
	}
	id := r.Session
	defer v.CloseSession(context.WithoutCancel(ctx), id)

	r = v.StartTask(ctx, id, job.Assignment)
	if r.Consent != nil && job.WaitOnPause {
		if job.OnApproval != nil {
			job.OnApproval(protocol.Approval{URL: r.Consent.URL, Status: protocol.ApprovalPending, ExpiresAt: r.Consent.ExpiresAt})
		}
		for r.Status = Pending; r.Status == Pending && r.Consent != nil; {
			r = v.Await(ctx, id, limits.ApprovalWait, nil)
		}
	}
	switch {
	case len(r.Steps) > 0:
		r = v.finish(ctx, id, job, r)
	case r.Consent != nil:
		r.Next = "Consent at the link, put the delegation's id in the secrets file, and run it again. Or run it with --wait."
	case r.Status == Expired:
		r.Status = Refused
	}
	// The session ends here, so there is no reading on.
	if r.NextOffset > 0 {
		v.in(ctx, id, func(s agentSession) Result {
			if api, ok := s.(*apiSession); ok {
				r.Untrusted.Text, r.NextOffset = api.answer, 0
			}
			return Result{}
		})
	}
	return r
}

// finish takes a started task through its approvals and steps.
func (v *Supervisor) finish(ctx context.Context, id string, job Job, r Result) Result {
	results := []StepResult{}
	for {
		if r.PendingApproval() != nil {
			if r = v.awaitApproval(ctx, id, job, *r.Approval); r.Status != Approved {
				break
			}
		}
		if r.Observation == nil {
			r = Failure(refuse(protocol.BrowserFailed, "Run it again.", "%s", r.Detail))
			break
		}
		r = v.Propose(ctx, id, Proposal{Observation: r.Observation.ID, Explanation: "A script runs the workflow's steps in order.", Steps: r.Steps, OnStep: job.OnStep})
		results = append(results, r.Results...)
		if r.Status != Paused || !job.WaitOnPause || r.PendingApproval() == nil {
			break
		}
	}
	r.Results = results
	return r
}

func (v *Supervisor) awaitApproval(ctx context.Context, id string, job Job, approval protocol.Approval) Result {
	if job.OnApproval != nil {
		job.OnApproval(approval)
	}
	r := Result{Status: Pending}
	for r.Status == Pending {
		r = v.Await(ctx, id, limits.ApprovalWait, nil)
	}
	if r.Status == Denied || r.Status == Expired {
		r.Status = Refused
	}
	return r
}
