//go:build bench && linux

package commands_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"halfspan/e2e/rig"
	"halfspan/guardian/evidence"
	"halfspan/workflows/limits"
)

// The export is made here, which is far quicker than opening that many sessions.
func TestAuditVerify(t *testing.T) {
	public, private, err := ed25519.GenerateKey(nil)
	rig.Must(t, err)
	signer, now := evidence.Signer{ID: "key", Public: public, Sign: func(m []byte) []byte { return ed25519.Sign(private, m) }}, time.Now()
	for _, sessions := range []int{10_000, 100_000} {
		file, err := os.Create(filepath.Join(t.TempDir(), "export.jsonl"))
		rig.Must(t, err)
		export := evidence.NewExport(file, signer, now, "")
		var line []byte
		for number := range sessions / limits.HeadsPerCheckpoint {
			checkpoint, records, prefix := evidence.Checkpoint{Number: int64(number + 1)}, [][]byte{}, rand.Text()[:20]
			for i := range limits.HeadsPerCheckpoint {
				var head evidence.Head
				id := fmt.Sprintf("s_%s%04d", prefix, i)
				record := head.Append(evidence.Record[any]{Session: id, At: now, Kind: evidence.Session, Data: map[string]string{"status": "live", "site": "https://shop.example"}})
				records, checkpoint.Heads = append(records, record), append(checkpoint.Heads, evidence.SessionHead{Session: id, Seq: head.Seq, Hash: head.Hash})
			}
			line = signer.Checkpoint(checkpoint, now, line)
			rig.Must(t, export.Checkpoint(line))
			for i, head := range checkpoint.Heads {
				rig.Must(t, export.Records(head.Session, append(slices.Clip(records[i]), '\n')))
			}
		}
		rig.Must(t, export.Close())
		rig.Must(t, file.Close())
		command(t, fmt.Sprintf("audit verify, %d sessions", sessions), fmt.Sprintf("Sessions: %d.", sessions), "audit", "verify", file.Name())
	}
}
