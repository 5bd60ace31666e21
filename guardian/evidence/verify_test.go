package evidence

import (
	"bytes"
	"crypto/ed25519"
	_ "embed"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"halfspan/workflows/limits"
)

// The vectors of version 1 never change.
var (
	//go:embed testdata/v1.jsonl
	frozen string
	//go:embed testdata/v1.checkpoint.json
	frozenCheckpoint string
	//go:embed testdata/v1.keys
	frozenKeys string
)

func trustFrozen() (trust Trust) {
	for text := range strings.FieldsSeq(frozenKeys) {
		key, _ := ParseKey(text)
		trust.Keys = append(trust.Keys, key)
	}
	return trust
}

func wantFault(t *testing.T, export string, trust Trust, line int, cause string) {
	t.Helper()
	_, err := Verify(strings.NewReader(export), trust)
	if fault, ok := errors.AsType[*Fault](err); !ok || fault.Line != int64(line) || !strings.Contains(fault.Error(), cause) {
		t.Errorf("got %v, want %q at line %d", err, cause, line)
	}
}

func TestTheFrozenVectorIsStillWrittenAndVerifiesHoweverItIsSaved(t *testing.T) {
	t.Parallel()
	if got := string(sample(func(_, _ object) {})); got != frozen {
		t.Errorf("the format has changed:\n%s", got)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(frozen, "\n", "\r\n"))
	for name, export := range map[string]string{
		"plain": frozen, "CRLF": strings.ReplaceAll(frozen, "\n", "\r\n"), "BOM": "\ufeff" + frozen, "UTF-16": utf16,
		"blank lines": strings.ReplaceAll(frozen, "\n", "\n\n"), "no last newline": strings.TrimSpace(frozen),
	} {
		trust := trustFrozen()
		trust.Checkpoint = strings.NewReader("\ufeff" + frozenCheckpoint + "\r\n")
		s, err := Verify(strings.NewReader(export), trust)
		if err != nil || s.Records != 6 || s.Sessions != 2 || s.Approvals != 1 || s.Checkpoints != 3 || s.Pruned != 1 {
			t.Errorf("%s: %+v, %v", name, s, err)
		}
	}
	wantFault(t, utf16[2:], Trust{}, 1, "UTF-16")
	wantFault(t, "", Trust{}, 1, "empty")
	wantFault(t, frozen+frozen, Trust{}, 13, "after the closing line")
	wantFault(t, strings.Repeat("x", limits.EvidenceLine+1), Trust{}, 1, "longer than")
}

func TestEveryChangedByteAndEveryDroppedOrSwappedLineIsPlaced(t *testing.T) {
	t.Parallel()
	lines := slices.Collect(strings.Lines(frozen))
	for i, line := range lines {
		with := func(text string) string { return strings.Join(lines[:i], "") + text + strings.Join(lines[i+1:], "") }
		for at := range len(line) - 1 {
			changed := []byte(line)
			changed[at] ^= []byte{0x01, 0x20}[at%2] // The second changes a letter's case.
			wantFault(t, with(string(changed)), Trust{}, i+1, "")
		}
		wantFault(t, with(""), Trust{}, i+1, "")
		wantFault(t, with(line+line), Trust{}, i+2, "")
		for j := i + 1; j < len(lines); j++ {
			swapped := slices.Clone(lines)
			swapped[i], swapped[j] = swapped[j], swapped[i]
			wantFault(t, strings.Join(swapped, ""), Trust{}, i+1, "")
		}
	}
}

func TestARecordCannotBeRehashedOrPassedOffAsPruned(t *testing.T) {
	t.Parallel()
	line := slices.Collect(strings.Lines(frozen))[5]
	rehashed := new(Head).Append(Record[any]{Session: "s_c", Kind: Session})
	wantFault(t, strings.Replace(frozen, line, string(rehashed)+"\n", 1), Trust{}, 6, "rewritten")
	wantFault(t, strings.Replace(frozen, line, string(absentLine("s_c"))+"\n", 1), Trust{}, 6, `session "s_c": its records are gone`)
}

func TestEveryKeyThatSignedMustBeGiven(t *testing.T) {
	t.Parallel()
	wantFault(t, frozen, Trust{Keys: []ed25519.PublicKey{signerOf(1).Public}}, 1, `"key2"`)
	wantFault(t, frozen, Trust{Keys: []ed25519.PublicKey{signerOf(2).Public}}, 2, `"key1"`)
}

func TestTheGuardiansKeyCannotStandInForAPasskey(t *testing.T) {
	t.Parallel()
	other := json.RawMessage(`{"session":"s_a","goal":"Pay 2500.00"}`)
	for cause, c := range map[string]struct {
		line int
		edit func(request, answer object)
	}{
		"do not match their hash": {4, func(r, _ object) { r["terms"] = other }},
		"another session's":       {4, func(r, _ object) { r["terms"], r["terms_hash"] = object{}, TermsHash([]byte("{}")) }},
		"signed other terms": {8, func(r, a object) {
			r["terms"], r["terms_hash"], a["terms_hash"] = other, TermsHash(other), TermsHash(other)
		}},
		"no open request":      {8, func(_, a object) { a["id"] = "a_2" }},
		"no passkey signature": {8, func(_, a object) { delete(a, "assertion") }},
		"signature does not verify": {8, func(_, a object) {
			if assertion, ok := a["assertion"].(*Assertion); ok {
				assertion.Signature[0] ^= 1
			}
		}},
	} {
		wantFault(t, string(sample(c.edit)), trustFrozen(), c.line, cause)
	}
}

func TestALineIsSafeForATerminalAndKeepsItsMeaning(t *testing.T) {
	t.Parallel()
	const text = "Zoë\x1b[2J\u009b2J\x7f\u202e\U000e0041\\"
	quoted, _ := json.Marshal(text)
	line := new(Head).Append(Record[any]{Data: []any{text, json.RawMessage("\t" + string(quoted) + "\n")}})
	var read Record[[]string]
	err := json.Unmarshal(line, &read)
	body, hash, _ := cutLast(line, hashMember, 64)
	if err != nil || !slices.Equal(read.Data, []string{text, text}) || hash != hashOf(body) ||
		strings.Count(string(line), `"Zoë\u001b[2J\u009b2J\u007f\u202e\udb40\udc41\\"`) != 2 {
		t.Errorf("%q reads as %q, %v", line, read.Data, err)
	}
}

// FuzzVerify holds that, under the frozen keys, nothing but the frozen lines verifies.
func FuzzVerify(f *testing.F) {
	f.Add([]byte(frozen))
	f.Add([]byte(frozenCheckpoint))
	f.Add([]byte("\ufeff" + strings.ReplaceAll(frozen, "\n", "\r\n")))
	f.Fuzz(func(t *testing.T, export []byte) {
		_, _ = Verify(strings.NewReader(frozen), Trust{Checkpoint: bytes.NewReader(export)})
		if _, err := Verify(bytes.NewReader(export), trustFrozen()); err != nil {
			if _, placed := errors.AsType[*Fault](err); !placed {
				t.Fatalf("the error names no place: %v", err)
			}
			return
		}
		var read strings.Builder
		for lines := scanLines(bytes.NewReader(export)); lines.Scan(); {
			if strings.TrimSpace(lines.Text()) != "" {
				read.WriteString(lines.Text() + "\n")
			}
		}
		if read.String() != frozen {
			t.Fatalf("this verified:\n%s", export)
		}
	})
}
