package guardian

import (
	"encoding/json"
	"maps"
	"time"

	"github.com/shopspring/decimal"

	"halfspan/guardian/decide"
	"halfspan/guardian/permit"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows/limits"
	"halfspan/workflows/match"
)

// An offer travels signed. It grants nothing: the smaller request still meets every check.
type offer struct {
	// For is a keyed hash of the call that it answers.
	For     string          `json:"for"`
	Inputs  protocol.Inputs `json:"inputs"`
	Expires time.Time       `json:"expires"`
}

// narrow returns the inputs to go on with, or else a ruling that offers smaller ones.
func (c *call) narrow(tx *store.Tx) (inputs protocol.Inputs, ruling protocol.Ruling, err error) {
	if c.Offer == "" && len(c.op.Narrow) == 0 {
		return c.Inputs, ruling, nil
	}
	given, _ := json.Marshal(c.Inputs) // They were read as JSON.
	answers := c.g.keys.Fingerprint("offer", c.Delegation, c.op.Name, string(given))
	with := func(smaller protocol.Inputs) protocol.Inputs {
		merged := protocol.Inputs{}
		maps.Copy(merged, c.Inputs)
		maps.Copy(merged, smaller)
		return merged
	}
	if c.Offer != "" {
		var taken offer
		payload, ok := c.g.keys.Open(permit.Offer, c.origin, c.Offer)
		// An offer that was accepted in time still stands while its approval is awaited.
		if !ok || json.Unmarshal([]byte(payload), &taken) != nil || taken.For != answers || (c.Pending == "" && !tx.Before(taken.Expires)) {
			return nil, ruling, protocol.Refuse(protocol.OfferInvalid, "The offer has expired, or was made for another call.")
		}
		return with(taken.Inputs), ruling, nil
	}

	made := offer{answers, decide.Narrower(c.op, c.Inputs, func(input string) []decimal.Decimal { return c.room(tx, input) }), tx.Now().Add(limits.Offer)}
	if len(made.Inputs) == 0 || c.Pending != "" || c.bind(with(made.Inputs)) != nil {
		return c.Inputs, ruling, nil
	}
	payload, err := json.Marshal(made)
	return nil, protocol.Ruling{
		Decision: protocol.NarrowerOffered, Detail: "That is more than the bounds and budgets allow, and this much would fit.",
		Next: protocol.Next{Action: "accept_offer", Offer: c.g.keys.Issue(permit.Offer, c.origin, string(payload)), Inputs: made.Inputs, ExpiresAt: made.Expires},
	}, err
}

// room lists what the delegation and each budget leave for an input.
func (c *call) room(tx *store.Tx, input string) (ceilings []decimal.Decimal) {
	if most, ok := match.ParseNumber(c.delegation.Bounds[input].Max); ok {
		ceilings = append(ceilings, most)
	}
	t := &turn{Tx: tx, session: &session{Session: decide.Session{Mandate: &c.mandate}}, g: c.g}
	for _, budget := range t.budgets(c.op) {
		if key, err := c.budgetKey(t, budget, c.delegation.Subject); err == nil && budget.Sum == input {
			ceilings = append(ceilings, budget.Max.Sub(t.tally(key).Spent(tx.Now())))
		}
	}
	return ceilings
}
