package guardian

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"halfspan/guardian/decide"
	"halfspan/store"
	"halfspan/workflows/limits"
	"halfspan/workflows/match"
)

// sealedInputs are a task's sensitive inputs, encrypted. They are kept apart from the session,
// which stays on record long after it has any use for them.
type sealedInputs struct {
	Values []byte    `json:"values"`
	Until  time.Time `json:"until"`
}

func (s *sealedInputs) KeepUntil() time.Time { return s.Until }

func (t *turn) sealed() *sealedInputs { return store.Shared[sealedInputs](t.Tx, "sealed "+t.ID) }

// keepInputs gives the session's new task the job's inputs.
func (t *turn) keepInputs(job decide.Job) {
	plain, sensitive := match.Values{}, match.Values{}
	for name, value := range job.Values {
		if job.Workflow.Inputs.Get(name).Sensitive {
			sensitive[name] = value
		} else {
			plain[name] = value
		}
	}
	if t.Task.Inputs, t.Task.Sealed = plain, len(sensitive) > 0; t.Task.Sealed {
		encoded, _ := json.Marshal(sensitive) //nolint:errchkjson // Values hold only strings and integers.
		*t.sealed() = sealedInputs{t.g.keys.Seal(encoded, t.Task.ID), t.OpenedAt.Add(2 * limits.SessionLife)}
	}
}

var errForgotten = errors.New("the task's sensitive inputs are no longer kept")

// inputs returns all of the task's.
func (t *turn) inputs() (match.Values, error) {
	if !t.Task.Sealed {
		return t.Task.Inputs, nil
	}
	if t.sealed().Values == nil {
		return nil, errForgotten
	}
	values := maps.Clone(t.Task.Inputs)
	plain, err := t.g.keys.Unseal(t.sealed().Values, t.Task.ID)
	if errors.Join(err, json.Unmarshal(plain, &values)) != nil {
		return nil, fmt.Errorf("cannot unseal the inputs of task %s", t.Task.ID)
	}
	return values, nil
}

func (t *turn) forgetSealed() {
	if t.Task != nil && t.Task.Sealed {
		*t.sealed() = sealedInputs{}
	}
}
