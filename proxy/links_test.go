package proxy

import (
	"bytes"
	"net/http"
	"testing"
	"testing/iotest"

	"halfspan/proxy/coding"
)

func FuzzInsertLinks(f *testing.F) {
	for _, page := range []string{"", "<head>", "\ufeff<!-- <head> --><HEAD a='>'>\r\n\x00", "<script></script><head>", "<title><head></title><head/>", "<head"} {
		f.Add([]byte(page))
	}
	identity, _ := coding.Of(http.Header{})
	f.Fuzz(func(t *testing.T, page []byte) {
		var out bytes.Buffer
		if err := insertLinks(&out, iotest.HalfReader(bytes.NewReader(page)), identity, func() error { return nil }); err != nil {
			t.Fatal(err)
		}
		if bytes.Equal(out.Bytes(), page) || bytes.Contains(page, []byte(linkElements)) {
			return
		}
		before, after, _ := bytes.Cut(out.Bytes(), []byte(linkElements))
		if string(before)+string(after) != string(page) {
			t.Fatalf("%q became %q", page, out.Bytes())
		}
		if !bytes.HasSuffix(before, []byte(">")) || !bytes.Contains(bytes.ToLower(before), []byte("<head")) {
			t.Fatalf("the links follow %q", before)
		}
	})
}
