// Package scripted is a model server that follows a script, for the demo and for tests. A site
// reaches it only as it would any other server, by a base_url.
package scripted

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strings"
)

// An Answer is a verdict with a reason, unless one of the other fields spoils it.
type Answer struct {
	Verdict, Reason string
	// Text replaces the JSON that the model writes.
	Text string
	// CutOff says that the tokens ran out, and Empty leaves the message out altogether.
	CutOff, Empty bool
	Status        int
}

type object = map[string]any

// New speaks Anthropic's Messages API and OpenAI's chat completions. prompt is the request's whole body.
func New(script func(prompt string) Answer) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		prompt, _ := io.ReadAll(r.Body) // The script sees what arrived.
		a := script(string(prompt))
		valid, _ := json.Marshal(object{"reason": a.Reason, "verdict": a.Verdict})
		text, stop, finish := cmp.Or(a.Text, string(valid)), "end_turn", "stop"
		if a.CutOff {
			stop, finish = "max_tokens", "length"
		}
		content := []object{{"type": "text", "text": text}}
		choices := []object{{"finish_reason": finish, "message": object{"role": "assistant", "content": text}}}
		if a.Empty {
			content, choices = content[:0], choices[:0]
		}
		read, written := len(prompt)/4, len(text)/4
		body := object{"choices": choices, "usage": object{"prompt_tokens": read, "completion_tokens": written}}
		if strings.HasSuffix(r.URL.Path, "/messages") {
			body = object{"type": "message", "role": "assistant", "content": content, "stop_reason": stop, "usage": object{"input_tokens": read, "output_tokens": written}}
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(cmp.Or(a.Status, http.StatusOK))
		_ = json.NewEncoder(w).Encode(body) // Only a client that has left can fail it.
	})
}
