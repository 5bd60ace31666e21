package record_test

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"strconv"
	"testing"

	"halfspan/supervisor/record"
	"halfspan/workflows/page"
)

// long records as many saves, each with a page, an entry, a token and an answer of its own.
func long(saves int) *script {
	s := newScript()
	for i := range saves {
		address, token := fmt.Sprintf("/pages/p%d/edit", i), fmt.Sprintf("%.12x", sha256.Sum256([]byte(strconv.Itoa(i))))
		s.do(address, page.Fill, "Title", "text", fmt.Sprintf("Plan %d!", i))
		s.do(address, page.Click, "Save", "", "")
		s.post(address, formType, fmt.Sprintf("csrf=%s&title=Plan+%d!&kind=page", token, i), fmt.Sprintf(`{"id":%d}`, i))
	}
	return s
}

func BenchmarkDraft(b *testing.B) {
	address, _ := url.Parse(app)
	for _, saves := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint(saves), func(b *testing.B) {
			recording := long(saves).Recording
			for b.Loop() {
				if _, err := record.Draft(recording, record.Target{Address: address}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
