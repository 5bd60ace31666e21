package evidence

import (
	"encoding/json"
	"errors"
)

// A passkey is a public key with the person who is said to hold it.
type passkey struct {
	holder    Person
	publicKey string
}

// passkeys shows one that was put into the database behind the console's back. An enrolment can come
// under a later checkpoint than an approval that followed it, so only the end of an export can tell.
type passkeys struct {
	enrolled map[passkey]bool
	firstUse map[passkey]*Fault
}

func (p passkeys) noteEnrolment(record json.RawMessage) error {
	var data struct {
		Person    Person `json:"person"`
		PublicKey []byte `json:"public_key"`
	}
	if json.Unmarshal(record, &data) != nil {
		return errors.New("the enrolment record is malformed")
	}
	p.enrolled[passkey{data.Person, string(data.PublicKey)}] = true
	return nil
}

func (v *verifier) noteUse(key passkey) {
	if v.passkeys.firstUse[key] == nil {
		v.passkeys.firstUse[key] = v.fault("no enrolment gives %q the passkey that approved here: the database was changed, "+
			"unless it was enrolled while this export was being made", key.holder.Name)
	}
}

// unenrolled returns the first approval by a passkey that no record enrols.
func (p passkeys) unenrolled() (first *Fault) {
	for key, use := range p.firstUse {
		if !p.enrolled[key] && (first == nil || use.Line < first.Line) {
			first = use
		}
	}
	return first
}
