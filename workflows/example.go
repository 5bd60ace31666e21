package workflows

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"halfspan/workflows/match"
)

// describeExampleFiles turns each file that is written out with its text into what a task is
// given for it. Any other value stays as it is.
func describeExampleFiles(value json.RawMessage) json.RawMessage {
	var described any
	var items []json.RawMessage
	var file struct {
		Name, Type string
		Text       *string
	}
	if json.Unmarshal(value, &items) == nil {
		for i, item := range items {
			items[i] = describeExampleFiles(item)
		}
		described = items
	} else if json.Unmarshal(value, &file) == nil && file.Text != nil {
		sum := sha256.Sum256([]byte(*file.Text))
		described = match.File{Name: file.Name, Type: file.Type, Size: int64(len(*file.Text)), SHA256: hex.EncodeToString(sum[:])}
	} else {
		return value
	}
	value, _ = json.Marshal(described) // It was just read as JSON.
	return value
}
