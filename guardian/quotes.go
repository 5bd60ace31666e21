package guardian

import (
	"context"
	"net/http"

	"halfspan/guardian/company"
	"halfspan/guardian/decide"
	"halfspan/guardian/protocol"
	"halfspan/workflows"
)

// A caller is whom Halfspan's own records say that a task is for. agent is an API agent's name.
type caller struct{ subject, agent string }

// quote finds whom an operation is for and its facts, and checks its rules against them.
func (s *Site) quote(ctx context.Context, op *workflows.Operation, job decide.Job, by caller, login http.Header) (decide.Quote, error) {
	quote := decide.Quote{Subject: by.subject}
	if op.CompanyCheck != nil {
		question := company.Question{Operation: op.Name, Inputs: inputsOf(op, job.Values)}
		if by.agent != "" {
			question.Subject, question.Agent = by.subject, by.agent
		}
		answer, err := s.ask(ctx, op.CompanyCheck, login, question, job)
		if err != nil {
			return quote, err
		}
		if by.agent != "" && answer.Subject != by.subject {
			return quote, protocol.Refuse(protocol.CompanyRefused, "The application names another subject than the delegation's.")
		}
		quote = decide.Quote{Subject: answer.Subject, Facts: answer.Facts}
	}
	if err := op.CheckRules(job.Values, quote.Facts, quote.Subject, by.agent); err != nil {
		return quote, protocol.Refuse(protocol.RuleFailed, "%s", err)
	}
	return quote, nil
}

// ask makes a company check. No answer is a refusal.
func (s *Site) ask(ctx context.Context, check *workflows.CompanyCheck, login http.Header, q company.Question, about decide.Job) (company.Answer, error) {
	answer, err := s.company.Check(ctx, check.Method, check.Path, s.Login.Only(login), q)
	if err != nil {
		s.g.log.WarnContext(ctx, "the company check gave no answer", "site", s.origin, "operation", q.Operation, "error", err)
		return answer, protocol.Refuse(protocol.Unavailable, "The application did not answer its check of %s.", q.Operation)
	}
	if answer.Refusal != "" {
		return answer, protocol.Refuse(protocol.CompanyRefused, "The application refused %s: %.300s", q.Operation, about.Mask(answer.Refusal))
	}
	return answer, nil
}

func subjectOf(job decide.Job, task decide.Task) (subject string) {
	for _, send := range job.Guarded() {
		if quoted := task.Quotes[send.Operation.Name].Subject; subject == "" || send.Operation.CompanyCheck != nil {
			subject = quoted
		}
	}
	return subject
}
