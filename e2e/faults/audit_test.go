//go:build unix

package faults_test

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/store/storetest"
)

// audit compares what the application saw with what the database holds.
func audit(t *testing.T, url string, seen []arrival, siteBudget int, happened *counts) {
	outcomes := storetest.Value[map[string]protocol.Outcome](t, url, `SELECT coalesce(json_object_agg(id, outcome), '{}') FROM dispatches`)
	recorded := auditChains(t, url)
	arrived, received, succeeded, spent := map[string]bool{}, map[int]int{}, map[int]int{}, map[string]int{}
	for _, a := range seen {
		happened.add(string(a.fate))
		if received[a.id]++; received[a.id] > a.sends || arrived[a.dispatch] {
			t.Errorf("task %d declares %d sends, and dispatch %s made %d or came again", a.id, a.sends, a.dispatch, received[a.id])
		} else if received[a.id] == 2 {
			happened.add("sent twice as declared")
		}
		arrived[a.dispatch] = true
		if a.fate == accept || a.fate == dropApplied {
			spent[a.budget()] += a.amount
		}
		switch outcome := outcomes[a.dispatch]; {
		case outcome == protocol.Succeeded && a.fate == accept:
			if succeeded[a.id]++; succeeded[a.id] == a.sends {
				happened.add("task succeeded")
			}
		case outcome == protocol.Failed && a.fate == decline, outcome == protocol.Uncertain:
		default:
			t.Errorf("the application chose to %s dispatch %q, whose outcome is %q", a.fate, a.dispatch, outcome)
		}
	}
	for id, outcome := range outcomes {
		happened.add("outcome " + string(outcome))
		if !arrived[id] && outcome != protocol.NotSent && outcome != protocol.Uncertain {
			t.Errorf("dispatch %s is %s, and the application never saw it", id, outcome)
		}
		if recorded[id] != outcome {
			t.Errorf("dispatch %s is %s, and %q in the evidence", id, outcome, recorded[id])
		}
	}
	if len(recorded) != len(outcomes) {
		t.Errorf("the evidence has %d dispatches, and the table %d", len(recorded), len(outcomes))
	}
	for whose, sum := range spent {
		most := subjectBudget
		if whose == "site" {
			most = siteBudget
		}
		if sum > most {
			t.Errorf("%s spent %d of %d", whose, sum, most)
		}
	}
	auditTallies(t, url, happened)
}

// auditTallies finds a lost charge or refund, even in a budget that had room to spare.
func auditTallies(t *testing.T, url string, happened *counts) {
	const records = `WITH records AS (SELECT line::jsonb AS r FROM evidence, string_to_table(lines, E'\n') AS line WHERE line <> '') `
	wrong := storetest.Value[[]string](t, url, records+`,
		charged AS (SELECT charge->>'key' AS key, sum((charge->>'amount')::numeric) AS sum
			FROM records, jsonb_array_elements(r->'data'->'charges') AS charge, dispatches
			WHERE r->>'kind' = 'dispatch' AND id = r->'data'->>'id' AND outcome NOT IN ('failed', 'not_sent') GROUP BY 1),
		tallied AS (SELECT key, sum((bucket->>'amount')::numeric) AS sum
			FROM shared, jsonb_array_elements(state::jsonb->'buckets') AS bucket WHERE key LIKE 'budget %' GROUP BY 1)
		SELECT array_agg(key) FROM charged FULL JOIN tallied USING (key) WHERE coalesce(charged.sum, 0) <> coalesce(tallied.sum, 0)`)
	if len(wrong) > 0 {
		t.Errorf("these budgets are not the sum of their dispatches: %q", wrong)
	}
	for kind, operation := range map[string]string{"subject": "pay", "site": "gift"} {
		happened.of[kind+" budget ran out"] = storetest.Value[int](t, url, records+`SELECT count(DISTINCT r->>'session') FROM records
			WHERE r->'data'->>'code' = 'budget_exceeded' AND r->'data'->>'detail' LIKE 'Budget ' || $1 || '%'`, operation)
	}
}

// auditChains checks every session's chain, and returns each recorded dispatch's last outcome.
func auditChains(t *testing.T, url string) map[string]protocol.Outcome {
	heads, outcomes := map[string]evidence.Head{}, map[string]protocol.Outcome{}
	for line := range strings.Lines(storetest.Value[string](t, url, `SELECT string_agg(lines, '' ORDER BY session_id, seq) FROM evidence`)) {
		var record evidence.Record[json.RawMessage]
		rig.Must(t, json.Unmarshal([]byte(line), &record))
		if head := heads[record.Session]; record.Prev != head.Hash || record.Seq != head.Seq+1 {
			t.Errorf("the chain breaks at %s", line)
		}
		sum := sha256.Sum256([]byte(line[:strings.LastIndex(line, `,"hash":`)]))
		heads[record.Session] = evidence.Head{Seq: record.Seq, Hash: hex.EncodeToString(sum[:])}
		if record.Kind != evidence.Dispatch && record.Kind != evidence.Outcome {
			continue
		}
		var data struct {
			ID       string           `json:"id"`
			Dispatch string           `json:"dispatch"`
			Outcome  protocol.Outcome `json:"outcome"`
		}
		rig.Must(t, json.Unmarshal(record.Data, &data))
		if record.Kind == evidence.Dispatch {
			outcomes[data.ID] = protocol.Pending
		} else if outcomes[data.Dispatch] != "" {
			outcomes[data.Dispatch] = data.Outcome
		}
	}
	for id, head := range storetest.Value[map[string]evidence.Head](t, url, `SELECT json_object_agg(id, json_build_object('seq', seq, 'hash', head)) FROM sessions`) {
		if heads[id] != head {
			t.Errorf("session %s ends at %v, and its records at %v", id, head, heads[id])
		}
	}
	return outcomes
}
