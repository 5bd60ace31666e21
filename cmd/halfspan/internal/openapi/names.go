package openapi

import (
	"fmt"
	"regexp"
	"strings"

	"halfspan/workflows/limits"
)

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	nonWord   = regexp.MustCompile(`[^A-Za-z0-9_]+`)

	// These read names as words gives them.
	secret        = regexp.MustCompile(`token|pass_?(word|wd|phrase|code)|secret|credential|authorization|cookie|(api|access|private)_?key|session_?id|(^|_)(jwt|bearer|t?otp|pwd|pass|pin|auth)(_|$)`)
	impersonation = regexp.MustCompile(`impersonat|behalf|(^|_)(sudo|(run|act|login)_?as|as_user)(_|$)`)
	personal      = regexp.MustCompile(`mail|login_?name|phone|mobile|address|birth|passport|signature|keys?(_|\d|$)|(card|account)_?(number|no$)|(^|_)(tel|fax|ssn|dob|iban|cvv|cvc|ip|tax_id|salt)(_|\d|$)`)
	cursor        = regexp.MustCompile(`^(next_|prev_|previous_)?(page|next|continuation)_token$`)
	prose         = regexp.MustCompile(`(^|_)(body|text|content|description|message|comment|notes?)$`)
)

// words turns accessToken and Access-Token into access_token.
func words(name string) string {
	return strings.ToLower(nonWord.ReplaceAllString(wordStart.ReplaceAllString(name, "${1}_$2"), "_"))
}

func looksSecret(name string) bool {
	return secret.MatchString(words(name)) && !cursor.MatchString(words(name))
}

func looksPrivate(name string) bool { return looksSecret(name) || personal.MatchString(words(name)) }

// identifier leaves room for the number that names.claim may add.
func identifier(name string) string {
	name = strings.Trim(nonWord.ReplaceAllString(name, "_"), "_")
	if name == "" || name[0] <= '9' {
		name = "n" + name
	}
	return name[:min(len(name), limits.Name-len("_9999"))]
}

type names map[string]bool

func (taken names) claim(wanted string) string {
	name := identifier(wanted)
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s_%d", identifier(wanted), n)
	}
	taken[name] = true
	return name
}
