package login

import (
	"net/http"
	"strings"
	"testing"
)

func TestTokensAreFoundWhereApplicationsPutThem(t *testing.T) {
	t.Parallel()
	const secret, jwt = "0123456789abcdef0123", "eyJhbGci.eyJzdWIi.c2ln"
	for body, want := range map[string]string{
		`{"token":"` + secret + `","record":{"id":"ffffffffffffffffffff"}}`:      secret,
		`{"data":{"accessToken":"Bearer ` + secret + `","token_type":"Bearer"}}`: secret,
		`{"token":{"value":"` + secret + `"}}`:                                   secret,
		`{"result":"` + jwt + `","key":"` + secret + `"}`:                        secret + " " + jwt,
		jwt + "\n":                       jwt,
		`{"token":"","user":"a@b.test"}`: "",
		`<p>Welcome back, Member</p>`:    "",
	} {
		var got []string
		for _, token := range (Carriers{Header: "Authorization"}).Tokens(nil, []byte(body)) {
			got = append(got, token.Value)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
	if got := (Carriers{Header: "X-Auth"}).Tokens(http.Header{"X-Auth": {secret}}, nil); len(got) != 1 || got[0].Value != secret {
		t.Errorf("from a header: got %v", got)
	}
}
