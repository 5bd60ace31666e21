package middleware

import (
	"context"
	"net/http"
)

// A caller is on the context and not in headers, so that a handler left outside Wrap believes no client.
type caller struct {
	subject, agent, dispatch string
	guardian                 bool
}

type callerKey struct{}

func withCaller(r *http.Request, c caller) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), callerKey{}, c))
}

func callerOf(r *http.Request) caller {
	c, _ := r.Context().Value(callerKey{}).(caller)
	return c
}

// Subject is the person for whom an API agent makes this request. It is empty for anyone else.
func Subject(r *http.Request) string { return callerOf(r).subject }

// Agent is the id of the API agent that makes this request. It is empty for anyone else.
func Agent(r *http.Request) string { return callerOf(r).agent }

// Dispatch is the id to deduplicate a permitted request by. It is empty for one that had no permit.
func Dispatch(r *http.Request) string { return callerOf(r).dispatch }

// FromGuardian reports whether this is a company check or a reconcile call that Halfspan signed.
func FromGuardian(r *http.Request) bool { return callerOf(r).guardian }
