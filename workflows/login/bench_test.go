package login_test

import (
	"net/http"
	"testing"

	"halfspan/workflows/login"
)

func BenchmarkPresented(b *testing.B) {
	header := http.Header{
		"Cookie":        {"_ga=GA1.2.1234567890.1798945200; theme=dark; lang=en-US; csrftoken=k9Xw2mQ7pL4vB8nR3tY6; PHPSESSID=0f3c9a1b7d2e4f6a8b0c1d2e3f4a5b6c"},
		"Authorization": {"Bearer k9Xw2mQ7pL4vB8nR3tY6"}, "Accept": {"*/*"}, "Accept-Encoding": {"gzip"}, "User-Agent": {"Mozilla/5.0"}, "Referer": {"/"},
	}
	for name, carriers := range map[string]login.Carriers{"cookies": {Cookies: []string{"PHPSESSID", "DW*"}}, "header": {Header: "Authorization"}} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if len(carriers.Presented(header)) != 1 {
					b.Fatal("the login was not found")
				}
			}
		})
	}
}
