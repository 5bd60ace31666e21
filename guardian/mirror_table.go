package guardian

import "strings"

type binding struct{ session, user string }

// A bindingTable maps fingerprints to bindings. None is ever dropped, since only the application
// knows when a login has ended. So it is packed, and holds almost no pointers for the collector to follow.
type bindingTable struct {
	places map[tableKey]place
	blocks []*strings.Builder
}

// A tableKey is the first 96 bits of a fingerprint, which is a keyed hash in base64.
type tableKey [16]byte

// A place is where a binding's session and user lie, one after the other.
type place struct {
	block         uint32
	at            uint16
	session, user uint8 // Lengths. Both are ids of the guardian's own making.
}

// blockSize is what a place can reach.
const blockSize = 1 << 16

func keyOf(fingerprint string) (key tableKey) {
	copy(key[:], fingerprint)
	return key
}

func (t *bindingTable) find(fingerprint string) (binding, bool) {
	p, ok := t.places[keyOf(fingerprint)]
	if !ok {
		return binding{}, false
	}
	text := t.blocks[p.block].String()[p.at:]
	return binding{text[:p.session], text[p.session:][:p.user]}, true
}

func (t *bindingTable) put(fingerprint string, b binding) {
	if known, ok := t.find(fingerprint); ok && known == b {
		return
	}
	if t.places == nil {
		t.places = map[tableKey]place{}
	}
	if len(t.blocks) == 0 || t.blocks[len(t.blocks)-1].Len()+len(b.session)+len(b.user) >= blockSize {
		block := &strings.Builder{}
		block.Grow(blockSize)
		t.blocks = append(t.blocks, block)
	}
	block := t.blocks[len(t.blocks)-1]
	t.places[keyOf(fingerprint)] = place{uint32(len(t.blocks) - 1), uint16(block.Len()), uint8(len(b.session)), uint8(len(b.user))}
	block.WriteString(b.session)
	block.WriteString(b.user)
}
