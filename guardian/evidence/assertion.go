package evidence

import "crypto/sha256"

// A Person is whoever answered or ordered something: an owner or admin by the name on their invitation,
// a subject, or an account on the command line.
type Person struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Subject is a site's own user, as the application names them.
func Subject(name string) Person { return Person{ID: "subject", Name: name} }

// An Assertion is a passkey's signature, with all that is needed to check it offline.
type Assertion struct {
	Nonce             []byte `json:"nonce"`
	CredentialID      []byte `json:"credential_id"`
	PublicKey         []byte `json:"public_key"` // COSE
	AuthenticatorData []byte `json:"authenticator_data"`
	ClientDataJSON    []byte `json:"client_data_json"`
	Signature         []byte `json:"signature"`
	RPID              string `json:"rp_id"`
	Origin            string `json:"origin"`
}

// TermsHash is the hash of an approval's terms, as their exact bytes.
func TermsHash(terms []byte) []byte {
	sum := sha256.Sum256(terms)
	return sum[:]
}

// Challenge is what a passkey signs to approve the terms with that hash.
func Challenge(nonce, termsHash []byte) []byte {
	h := sha256.New()
	h.Write([]byte("halfspan approval 1\x00"))
	h.Write(termsHash)
	h.Write(nonce)
	return h.Sum(nil)
}
