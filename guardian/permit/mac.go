package permit

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"sync"
)

// A macKey reuses its HMAC states, since setting one up costs more than a short message does.
type macKey struct{ states sync.Pool }

type macState struct {
	hash.Hash
	framed [1024]byte
}

func newMACKey(key []byte) *macKey {
	return &macKey{sync.Pool{New: func() any { return &macState{Hash: hmac.New(sha256.New, key)} }}}
}

func (k *macKey) sum(parts ...string) []byte {
	state := k.states.Get().(*macState) // New makes nothing else.
	defer k.states.Put(state)
	state.Reset()
	state.Write(frame(state.framed[:0], parts))
	return state.Sum(nil)
}

func mac(key []byte, parts ...string) []byte { return newMACKey(key).sum(parts...) }

// frame appends parts so that no two lists give the same bytes.
func frame(framed []byte, parts []string) []byte {
	for _, part := range parts {
		framed = append(binary.AppendUvarint(framed, uint64(len(part))), part...)
	}
	return framed
}
