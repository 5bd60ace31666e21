package supervisor

import (
	"context"
	"slices"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/supervisor/browser"
	"halfspan/workflows/limits"
	"halfspan/workflows/page"
)

// StartTask assigns a task and opens its first page. A file input is given as
// {name, type?, text|base64}; the guardian learns only its size, type and hash.
func (v *Supervisor) StartTask(ctx context.Context, id string, a protocol.Assignment) Result {
	return v.in(ctx, id, func(s agentSession) Result { return s.start(ctx, a) })
}

func (s *session) start(ctx context.Context, a protocol.Assignment) Result {
	if err := s.startTask(ctx, a); err != nil {
		s.strayed = !s.underWay() // The open task outlives a refused one, and may need its page back.
		r := Failure(err)
		s.notePause(&r, "start_task")
		return s.showIfAble(ctx, r)
	}
	s.held = nil
	r := Result{Status: OK, Next: s.advice()}
	s.showTask(&r)
	r.Approval = s.task.Approval
	return s.showIfAble(ctx, r)
}

func (s *session) startTask(ctx context.Context, a protocol.Assignment) error {
	if workflowNamed(s.manifest, a.Workflow).Name == "" || time.Since(s.manifestAt) > limits.FreshPage {
		if err := s.reloadManifest(ctx); err != nil {
			return err
		}
	}
	workflow := workflowNamed(s.manifest, a.Workflow)
	s.rememberSensitive(workflow, a.Inputs)
	var files map[string][]browser.File
	var err error
	if a.Inputs, files, err = takeFiles(workflow, a.Inputs); err != nil {
		return err
	}

	// Signing in would void the task, so the first page comes first. That cannot be where its
	// address or all its controls depend on the task, or where the call may only repeat the task
	// that is under way.
	start, known := s.route(workflow.Start)
	early := known && !start.DependsOnTask() && !s.underWay()
	if early {
		if err := s.goToStart(ctx, page.Target{Route: start.Name}); err != nil {
			return err
		}
	}
	err = s.assign(ctx, a, files)
	if !early && mayLackLogin(err) && len(s.manifest.Login.Steps) > 0 {
		err = s.assignOnceSignedIn(ctx, a, files, err)
	}
	if err != nil {
		return err
	}
	s.rememberSensitive(workflow, s.task.Inputs)
	if s.strayed = false; s.underWay() {
		return nil
	}
	if !early || s.task.Start.Route != start.Name {
		signIns := s.signIns
		if err = s.goToStart(ctx, s.task.Start); err == nil && s.signIns != signIns {
			err = s.assign(ctx, a, files)
		}
	}
	if first := s.nextStep(); err == nil && !first.Optional {
		_, err = s.tab.Wait(ctx, s.scope(), browser.Want{Control: first.Control, Action: first.Action, Patience: limits.Glance})
	}
	return err
}

func (s *session) goToStart(ctx context.Context, start page.Target) error {
	s.strayed = false
	if s.isFreshAt(ctx, start) {
		return nil
	}
	return s.visit(ctx, start)
}

func mayLackLogin(err error) bool {
	p := protocol.AsProblem(err)
	return p != nil && (p.Code == protocol.SubjectUnknown || p.Code == protocol.CompanyRefused)
}

// assignOnceSignedIn asks again if the site turns out to want a sign-in, and else keeps the refusal.
func (s *session) assignOnceSignedIn(ctx context.Context, a protocol.Assignment, files map[string][]browser.File, refusal error) error {
	signIns := s.signIns
	if err := s.land(ctx, "/"); err != nil {
		return err
	}
	if s.signIns == signIns {
		return refusal
	}
	return s.assign(ctx, a, files)
}

func (s *session) assign(ctx context.Context, a protocol.Assignment, files map[string][]browser.File) error {
	if s.owed != nil {
		if _, err := s.sync(ctx); err != nil {
			return err
		}
	}
	login, err := s.credentials(ctx)
	if err != nil {
		return err
	}
	state, err := s.guardian.StartTask(ctx, a, login)
	if err != nil {
		return err
	}
	if state.Task == nil {
		return protocol.Refuse(protocol.Unavailable, "The site answered without a task.")
	}
	s.task, s.files = state.Task, files
	if slices.ContainsFunc(s.task.Steps, s.lacksControl) {
		return s.reloadManifest(ctx)
	}
	return nil
}

func (s *session) lacksControl(step protocol.Step) bool {
	route, _ := s.route(step.Route)
	_, known := route.Control(step.Control)
	return !known
}

// Observe looks at the page, and lists the steps that the task has still to do.
func (v *Supervisor) Observe(ctx context.Context, id string) Result {
	return v.in(ctx, id, func(s agentSession) Result { return s.observe(ctx) })
}

func (s *session) observe(ctx context.Context) Result {
	state, err := s.sync(ctx)
	if err == nil {
		err = ended(state)
	}
	if err != nil {
		return s.showIfAble(ctx, Failure(err))
	}
	r := Result{Status: OK, Next: s.advice(), Steps: []ProposedStep{}}
	s.showTask(&r)
	if s.task != nil && s.task.Status != protocol.TaskOpen {
		r.add("The last task has ended as %s. %s", s.task.Status, s.task.Cause)
	}
	if err := s.show(ctx, &r); err != nil {
		return Failure(err)
	}
	return r
}
