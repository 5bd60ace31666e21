package classify

import (
	"crypto/ed25519"
	"encoding/base64"
	"net/http"
	"net/url"
	"testing"
	"time"
)

// Whatever the headers say, a signature verifies only over the bytes that the agent signed.
func FuzzSignature(f *testing.F) {
	const agent = `a="https://agent.example"`
	const params = `("@authority" "signature-agent";key="a");created=100;expires=200;keyid="k";tag="web-bot-auth"`
	const base = "\"@authority\": bank.example\n\"signature-agent\";key=\"a\": \"https://agent.example\"\n\"@signature-params\": " + params
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	genuine := "s=:" + base64.StdEncoding.EncodeToString(ed25519.Sign(private, []byte(base))) + ":"
	f.Add("s="+params, genuine, agent)
	f.Add(`s=("@target-uri" "@query" "signature-agent");created=100;expires=200;tag="web-bot-auth"`, genuine, `"https://agent.example"`)
	f.Add("s=1, t=(), u=(1 ?0);x=@1", "s=(), t", "")

	f.Fuzz(func(t *testing.T, input, value, named string) {
		r := &http.Request{URL: &url.URL{Path: "/"}, Header: http.Header{"Signature-Input": {input}, "Signature": {value}, "Signature-Agent": {named}}}
		verified := false
		for _, s := range signatures(r, &url.URL{Scheme: "https", Host: "bank.example"}, time.Unix(150, 0)) {
			if s.madeBy(private.Public()) {
				if verified = true; s.agent != "https://agent.example" || s.keyID != "k" || string(s.base) != base {
					t.Errorf("verified %+v", s)
				}
			}
		}
		if !verified && input == "s="+params && value == genuine && named == agent {
			t.Error("the genuine signature did not verify")
		}
	})
}
