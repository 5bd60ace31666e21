package login

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

var (
	tokenName = regexp.MustCompile(`(?i)token|jwt|^(key|access|session_?(id)?)$`)
	// Anything shorter is a word, such as a token's type, that other people's requests might carry.
	tokenText = regexp.MustCompile(`^([A-Za-z]+ )?[\w.~+/=|:-]{16,}$`)
	jwtText   = regexp.MustCompile(`^eyJ[\w-]+\.[\w-]*\.[\w.-]+$`)
)

// Tokens returns what a response hands a page to send back in the login header: that header, a
// body that is one token, and in JSON each JWT and each text that is named like a token.
func (c Carriers) Tokens(header http.Header, body []byte) []Credential {
	if c.Header == "" {
		return nil
	}
	var document any
	if json.Unmarshal(body, &document) != nil {
		document = string(bytes.TrimSpace(body))
	}
	values := slices.Concat(header.Values(c.Header), tokensIn("token", document))
	return Carriers{Header: c.Header}.Presented(http.Header{c.Header: values})
}

func tokensIn(name string, value any) (found []string) {
	switch value := value.(type) {
	case string:
		if jwtText.MatchString(value) || (tokenName.MatchString(name) && tokenText.MatchString(value)) {
			return []string{value}
		}
	case map[string]any:
		for _, member := range slices.Sorted(maps.Keys(value)) {
			if strings.EqualFold(member, "value") { // As in {"token": {"value": ...}}.
				found = append(found, tokensIn(name, value[member])...)
			} else {
				found = append(found, tokensIn(member, value[member])...)
			}
		}
	}
	return found
}
