package guardian

import (
	"encoding/json"

	"halfspan/guardian/decide"
	"halfspan/workflows/match"
)

func encodeValues(values match.Values) []byte {
	encoded, _ := json.Marshal(values) //nolint:errchkjson // Values hold only strings and integers.
	return encoded
}

func (s *Site) hashValues(values match.Values) string {
	return s.g.keys.Fingerprint("inputs", string(encodeValues(values)))
}

// seal parts a job's inputs into those that may be stored, and the sensitive ones, encrypted.
func (s *Site) seal(taskID string, job decide.Job) (plain match.Values, sealed []byte) {
	plain, sensitive := match.Values{}, match.Values{}
	for name, value := range job.Values {
		if job.Workflow.Inputs.Get(name).Sensitive {
			sensitive[name] = value
		} else {
			plain[name] = value
		}
	}
	if len(sensitive) == 0 {
		return plain, nil
	}
	return plain, s.g.keys.Seal(encodeValues(sensitive), taskID)
}

// recordable is a job's inputs with a keyed hash in place of each sensitive one.
func (s *Site) recordable(job decide.Job) match.Values {
	values := match.Values{}
	for name, value := range job.Values {
		if job.Workflow.Inputs.Get(name).Sensitive {
			value = match.Value{Text: "hidden:" + s.hashValues(match.Values{name: value})}
		}
		values[name] = value
	}
	return values
}
