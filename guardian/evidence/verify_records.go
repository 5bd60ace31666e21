package evidence

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
)

// A chain is all that a verifier remembers of a session.
type chain struct {
	Head
	// absentAt is the line that first stood in for its records, if one did.
	absentAt int64
	// asked is its latest approval request, the only one that can be answered.
	asked *request
}

type request struct {
	id        string
	termsHash []byte
}

// record checks the line that must bring the first awaited session nearer to its signed head.
func (v *verifier) record(line []byte) *Fault {
	signed := v.awaited[0]
	c := v.chains[signed.Session]
	if c == nil {
		c = &chain{}
		v.chains[signed.Session] = c
	}
	if c.Seq == 0 && bytes.Equal(line, absentLine(signed.Session)) {
		if c.absentAt == 0 {
			c.absentAt = v.line
		}
		v.awaited = v.awaited[1:]
		return nil
	}
	var r Record[json.RawMessage]
	body, hash, sealed := cutLast(line, hashMember, 2*sha256.Size)
	switch err := json.Unmarshal(line, &r); {
	case err != nil:
		return v.fault("record %d belongs here, and this cannot be read: it was changed or cut short", c.Seq+1)
	case !sealed:
		return v.fault("record %d belongs here, and this %q line has no hash at its end: lines were dropped, moved or changed", c.Seq+1, r.Kind)
	case hash != hashOf(body):
		return v.fault("record %d does not match its hash: it was changed", c.Seq+1)
	case r.Version != Version:
		return v.fault("the record has format version %d and this halfspan reads %d", r.Version, Version)
	case r.Session != signed.Session || r.Seq != c.Seq+1:
		return v.fault("record %d belongs here, and this is record %d of %q: lines were dropped or moved", c.Seq+1, r.Seq, r.Session)
	case r.Prev != c.Hash:
		return v.fault("record %d does not follow from the one before: one of them was rewritten", r.Seq)
	case r.Seq >= signed.Seq && hash != signed.Hash:
		return v.fault("record %d is not the one that checkpoint %d signed: it or those before it were rewritten", r.Seq, v.number)
	}
	if err := v.content(c, r); err != nil {
		return v.fault("%s", err)
	}
	if c.Head = (Head{r.Seq, hash}); r.Seq == 1 {
		v.Sessions++
	}
	if v.Records++; r.Seq >= signed.Seq {
		v.awaited = v.awaited[1:]
	}
	return nil
}

// content checks the kinds of record that say more than the guardian's own word.
func (v *verifier) content(c *chain, r Record[json.RawMessage]) error {
	switch {
	case r.Kind == Approval:
		return v.approval(c, r)
	case r.Kind == Enrolment && r.Session == AdminSession:
		return v.passkeys.noteEnrolment(r.Data)
	}
	return nil
}

func (v *verifier) approval(c *chain, r Record[json.RawMessage]) error {
	var data struct {
		ID        string          `json:"id"`
		Status    string          `json:"status"`
		Terms     json.RawMessage `json:"terms"`
		TermsHash []byte          `json:"terms_hash"`
		Person    Person          `json:"person"`
		Assertion *Assertion      `json:"assertion"`
	}
	if json.Unmarshal(r.Data, &data) != nil {
		return errors.New("the approval record is malformed")
	}
	switch data.Status {
	case "pending":
		if !bytes.Equal(TermsHash(data.Terms), data.TermsHash) {
			return errors.New("the request's terms do not match their hash")
		} else if sessionOf(data.Terms) != r.Session {
			return errors.New("the request's terms are another session's")
		}
		c.asked = &request{data.ID, data.TermsHash}
		return nil
	case "approved":
		if c.asked == nil || c.asked.id != data.ID || !bytes.Equal(c.asked.termsHash, data.TermsHash) {
			return errors.New("the approval answers no open request with those terms")
		} else if data.Assertion == nil {
			return errors.New("the approval has no passkey signature")
		} else if err := data.Assertion.Verify(c.asked.termsHash); err != nil {
			return err
		}
		v.noteUse(passkey{data.Person, string(data.Assertion.PublicKey)})
		v.Approvals++
	}
	if c.asked != nil && c.asked.id == data.ID {
		c.asked = nil
	}
	return nil
}

// sessionOf returns the session that a JSON object names, if it is one and does.
func sessionOf(object []byte) string {
	var named struct {
		Session string `json:"session"`
	}
	_ = json.Unmarshal(object, &named) // It then names none.
	return named.Session
}
