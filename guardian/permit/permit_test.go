package permit_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"halfspan/guardian/permit"
)

const site = "https://bank.example"

var claims = permit.Claims{Session: "s_1", Task: "t_1", Generation: 1, Local: "p_1", Step: "confirm", Operation: "transfer", Request: "r", Expires: 1800000000000}

func fixedKeys(t testing.TB) *permit.Keys {
	t.Helper()
	path, secret := filepath.Join(t.TempDir(), "keys.json"), strings.Repeat("A", 43)+"="
	if err := os.WriteFile(path, []byte(`{"version":1,"lasting":"`+secret+`","signing":[{"id":"k1","secret":"`+secret+`"}]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	keys, err := permit.LoadKeys(path)
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

// Stored bindings and dispatch ids depend on these values, so they may never change.
func TestFrozenVectors(t *testing.T) {
	keys := fixedKeys(t)
	for _, vector := range [][2]string{
		{keys.Fingerprint("login", site, "cookie"), "ldttiQOU5VJZWcQJBB3uEf4G"},
		{claims.DispatchID(), "d_1_GImo9Y0q1Dk8"},
		{keys.Sign(site, claims), "hsp1.k1.eyJzIjoic18xIiwidCI6InRfMSIsImciOjEsInAiOiJwXzEiLCJlIjoiY29uZmlybSIsIm8iOiJ0cmFuc2ZlciIsInIiOiJyIiwieCI6MTgwMDAwMDAwMDAwMH0.z20FhSBgA8yBQi3r35umkIc1mO4y7kpaSYMHyaDfrvo"},
	} {
		if vector[0] != vector[1] {
			t.Errorf("got %s, want %s", vector[0], vector[1])
		}
	}
}

func TestATokenHoldsForOneKindAndSite(t *testing.T) {
	keys := fixedKeys(t)
	marker := keys.Issue(permit.Marker, site, "s_1")
	if id, ok := keys.Open(permit.Marker, site, marker); !ok || id != "s_1" {
		t.Errorf("its own marker gave %q, %v", id, ok)
	}
	if _, ok := keys.Open(permit.Bearer, site, strings.Replace(marker, string(permit.Marker), string(permit.Bearer), 1)); ok {
		t.Error("a marker passed as a token")
	}
	if _, ok := keys.Open(permit.Marker, "https://other.example", marker); ok {
		t.Error("a marker passed at another site")
	}
}

func TestKeyFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "keys.json")
	first, err := permit.LoadKeys(path)
	if err != nil {
		t.Fatal(err)
	}
	if again, err := permit.LoadKeys(path); err != nil || again.Agree(first.Checks()) != nil {
		t.Errorf("the same file gave other keys: %v", err)
	}
	if fixedKeys(t).Agree(first.Checks()) == nil {
		t.Error("other keys agreed")
	}
	if err := os.Chmod(path, 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := permit.LoadKeys(path); runtime.GOOS != "windows" && (err == nil || !strings.Contains(err.Error(), "chmod 600")) {
		t.Errorf("a readable key file gave %v", err)
	}
}

// One permit has one encoding, and nothing else verifies.
func FuzzVerify(f *testing.F) {
	keys := fixedKeys(f)
	genuine := keys.Sign(site, claims)
	for _, seed := range []string{genuine, genuine + "=", genuine + "\n", strings.ToUpper(genuine), genuine[:len(genuine)-1], "hsp1.k1..", "...."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, token string) {
		if got, ok := keys.Verify(site, token); ok != (token == genuine) || (ok && got != claims) {
			t.Errorf("%q verified as %+v, %v", token, got, ok)
		}
	})
}
