package classify

import (
	"crypto"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/sha512"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/dunglas/httpsfv"

	"halfspan/workflows/limits"
)

// A signature is one Web Bot Auth signature of a request, in date but not yet verified.
type signature struct {
	// agent is the origin that it names, and is empty if the request has no Signature-Agent.
	agent, keyID string
	base, value  []byte
}

// signatures reads a request to origin as RFC 9421 says, and leaves out what is malformed.
func signatures(r *http.Request, origin *url.URL, now time.Time) (found []signature) {
	inputs, err := httpsfv.UnmarshalDictionary(r.Header["Signature-Input"])
	if err != nil {
		return nil
	}
	values, err := httpsfv.UnmarshalDictionary(r.Header["Signature"])
	if err != nil {
		return nil
	}
	labels := inputs.Names()
	for _, label := range labels[:min(len(labels), limits.Signatures)] {
		input, _ := inputs.Get(label)
		covered, isList := input.(httpsfv.InnerList)
		value, _ := values.Get(label)
		s := signature{value: bare[[]byte](value)}
		if isList && s.value != nil && s.read(covered, r, origin, now) {
			found = append(found, s)
		}
	}
	return found
}

func (s *signature) read(covered httpsfv.InnerList, r *http.Request, origin *url.URL, now time.Time) bool {
	created, expires := param[int64](covered.Params, "created"), param[int64](covered.Params, "expires")
	s.keyID = param[string](covered.Params, "keyid")
	if param[string](covered.Params, "tag") != "web-bot-auth" || len(covered.Items) > limits.SignedComponents ||
		created == 0 || created > now.Add(limits.SignatureSkew).Unix() || expires < now.Unix() {
		return false
	}
	bindsSite := false
	for _, item := range covered.Items {
		name, key := bare[string](item), param[string](item.Params, "key")
		value, ok := component(r, origin, name, key)
		identifier, err := httpsfv.Marshal(item)
		if !ok || err != nil {
			return false
		}
		s.base = append(s.base, identifier+": "+value+"\n"...)
		bindsSite = bindsSite || name == "@authority" || name == "@target-uri"
		if name == "signature-agent" {
			s.agent = agentIn(value)
		}
	}
	params, err := httpsfv.Marshal(httpsfv.List{covered})
	s.base = append(s.base, `"@signature-params": `+params...)
	return err == nil && bindsSite && (s.agent != "" || r.Header["Signature-Agent"] == nil)
}

// component takes the scheme and host from the site file, as everything else does.
func component(r *http.Request, origin *url.URL, name, key string) (value string, ok bool) {
	switch name {
	case "@authority":
		return origin.Host, true
	case "@scheme":
		return origin.Scheme, true
	case "@method":
		return r.Method, true
	case "@path":
		return r.URL.EscapedPath(), true
	case "@query":
		return "?" + r.URL.RawQuery, true
	case "@request-target":
		return r.URL.RequestURI(), true
	case "@target-uri":
		return origin.String() + r.URL.RequestURI(), true
	}
	lines := r.Header.Values(name)
	if key == "" {
		return strings.Join(lines, ", "), len(lines) > 0
	}
	dictionary, err := httpsfv.UnmarshalDictionary(lines)
	if err != nil {
		return "", false
	}
	member, ok := dictionary.Get(key)
	if !ok {
		return "", false
	}
	value, err = httpsfv.Marshal(httpsfv.List{member})
	return value, err == nil
}

// agentIn reads Signature-Agent as the older bare string, one member, or a dictionary of one.
func agentIn(value string) string {
	var member httpsfv.Member
	if item, err := httpsfv.UnmarshalItem([]string{value}); err == nil {
		member = item
	} else if dictionary, err := httpsfv.UnmarshalDictionary([]string{value}); err == nil && len(dictionary.Names()) == 1 {
		member, _ = dictionary.Get(dictionary.Names()[0])
	}
	address, err := url.Parse(bare[string](member))
	if err != nil || address.Host == "" {
		return ""
	}
	return address.Scheme + "://" + strings.TrimSuffix(strings.ToLower(address.Host), ":443")
}

func (s *signature) madeBy(key crypto.PublicKey) bool {
	switch key := key.(type) {
	case ed25519.PublicKey:
		return len(key) == ed25519.PublicKeySize && ed25519.Verify(key, s.base, s.value)
	case *rsa.PublicKey:
		digest := sha512.Sum512(s.base)
		return rsa.VerifyPSS(key, crypto.SHA512, digest[:], s.value, nil) == nil
	}
	return false
}

// bare and param return the zero value for what is absent or of another type.
func bare[T any](member httpsfv.Member) T {
	item, _ := member.(httpsfv.Item)
	value, _ := item.Value.(T)
	return value
}

func param[T any](params *httpsfv.Params, name string) T {
	raw, _ := params.Get(name)
	value, _ := raw.(T)
	return value
}
