package supervisor

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const cleanSecrets = "https://bank.example:\n  user: 0123\n  password: pässword\n  remember: true\n  pin: null\n"

func TestSecretsAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	want := Secrets{"https://bank.example": {"user": "0123", "password": "pässword", "remember": "true", "pin": "null"}}
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanSecrets)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(cleanSecrets)
	for name, text := range map[string]string{
		"clean":     cleanSecrets,
		"BOM":       "\uFEFF" + cleanSecrets,
		"UTF-16 LE": little,
		"UTF-16 BE": big,
		"CRLF":      strings.ReplaceAll(cleanSecrets, "\n", "\r\n\r\n"),
		"documents": "---\n# Mine.\n---\n" + cleanSecrets,
		"origin":    strings.Replace(cleanSecrets, "https://bank.example", "HTTPS://Bank.Example:443/", 1),
		"comment":   strings.Replace(cleanSecrets, "0123", "0123 # mine", 1),
		"one line":  `{"https://bank.example": {user: 0123, password: 'pässword', remember: true, pin: null}}`,
	} {
		if got, err := ParseSecrets([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestSecretsErrorsQuoteNothing(t *testing.T) {
	t.Parallel()
	const site = "https://bank.example:\n  password: "
	for _, text := range []string{
		site + "*canary", site + "!canary", site + "&canary x", site + "#canary", site + "[canary]", site + "'canary",
		site + "a\n  password: canary", site + "a\n" + site + "canary", site + "a\n\tuser: canary",
		site + "left #canary", site + "‘canary’", site + "a\n  Password: canary",
		"canary", "canary: {a: b}", "https://u:canary@bank.example: {a: b}", "https://bank.example: canary",
		"https://bank.example: {password: left,canary}",
	} {
		_, err := ParseSecrets([]byte(text))
		if err == nil || strings.Contains(err.Error(), "canary") || !strings.HasPrefix(err.Error(), "line ") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func FuzzParseSecrets(f *testing.F) {
	f.Add([]byte(cleanSecrets))
	f.Fuzz(func(t *testing.T, data []byte) {
		secrets, _ := ParseSecrets(data)
		for origin := range secrets {
			if !strings.HasPrefix(origin, "http://") && !strings.HasPrefix(origin, "https://") {
				t.Errorf("%q is no origin", origin)
			}
		}
	})
}

func TestSecretPattern(t *testing.T) {
	t.Parallel()
	pattern := secretPattern([]string{"", "pass", "pass word+1", "al", "4111111111111111"})
	for text, want := range map[string]string{
		"PASS\u00a0word+1, pass":  "#, #",
		"?p=pass+word%2B1":        "?p=#",
		"total for al":            "total for #",
		"4111 1111-1111 1111 due": "# due",
	} {
		if got := pattern.ReplaceAllString(text, "#"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
