package guardian

import (
	"crypto/rand"
	"strings"
	"testing"
)

func TestThePackedTableAgreesWithAMap(t *testing.T) {
	t.Parallel()
	var table bindingTable
	want := map[string]binding{}
	for i := range 20_000 {
		fingerprint := rand.Text()[:24]
		for _, user := range []string{"", strings.Repeat("u", i%30)}[:1+i%2] {
			want[fingerprint] = binding{newID("s"), user}
			table.put(fingerprint, want[fingerprint])
		}
	}
	blocks := len(table.blocks)
	for fingerprint, b := range want {
		if got, ok := table.find(fingerprint); !ok || got != b {
			t.Fatalf("%s gave %v, want %v", fingerprint, got, b)
		}
		table.put(fingerprint, b)
	}
	if len(table.blocks) != blocks {
		t.Errorf("reading the same bindings again took %d blocks more", len(table.blocks)-blocks)
	}
	for _, unbound := range []string{"", rand.Text()[:24]} {
		if b, ok := table.find(unbound); ok {
			t.Errorf("%q is bound to %v", unbound, b)
		}
	}
}
