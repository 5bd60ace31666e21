package mcp

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"halfspan/workflows/limits"
)

var tooLong = fmt.Sprintf("The message is over the limit of %d MiB, and nothing was done. Send a smaller file.", limits.ToolMessage>>20)

// readMessage returns the next line. Of one that is over the limit it keeps only the two ends.
func readMessage(in *bufio.Reader) (message []byte, whole bool, err error) {
	for whole = true; ; {
		part, err := in.ReadSlice('\n')
		message = append(message, part...)
		if len(message) > limits.ToolMessage || (!whole && len(message) > 2*limits.MessageEnd) {
			message, whole = slices.Concat(message[:limits.MessageEnd], message[len(message)-limits.MessageEnd:]), false
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return message, whole, err
		}
	}
}

const (
	plainMember = `\s*"\w+"\s*:\s*"[^"\\]*"\s*`
	idMember    = `\s*"id"\s*:\s*(0|-?[1-9]\d*|"[^"\\\x00-\x1f]*")\s*`
)

// Clients write a message's id before its params or after them.
var outerID = regexp.MustCompile(`^\s*\{(?:` + plainMember + `,)*` + idMember + `,|,` + idMember + `(?:,` + plainMember + `)*\}\s*$`)

// refuseLong answers a message of which only the ends were kept.
func refuseLong(out io.Writer, ends []byte) error {
	id := []byte("null")
	if found := outerID.FindSubmatch(ends); found != nil {
		id = slices.Concat(found[1], found[2])
	}
	_, err := fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`+"\n", id, mcp.INVALID_REQUEST, tooLong)
	return err
}

// A sharedWriter keeps each write whole.
type sharedWriter struct {
	mu  sync.Mutex
	out io.Writer
}

func (w *sharedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.out.Write(p)
}
