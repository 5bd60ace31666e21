package proxy

import (
	"io"
	"mime"
	"net/http"
	"strings"

	"halfspan/proxy/coding"
)

// advertise points supervised clients to the discovery files, on every HTML response of next.
func advertise(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a := &advertiser{ResponseWriter: w, bodiless: r.Method == http.MethodHead}
		defer func() { _ = a.stop(io.ErrUnexpectedEOF) }() // A handler aborts by panicking.
		next.ServeHTTP(a, r)
		if a.stop(nil) != nil {
			panic(http.ErrAbortHandler)
		}
	})
}

// An advertiser passes a page through insertLinks, which has to read and so runs beside it.
type advertiser struct {
	http.ResponseWriter
	bodiless bool
	started  bool
	page     *io.PipeWriter
	copied   chan error
}

func (a *advertiser) WriteHeader(status int) {
	if a.started {
		return
	}
	a.started = status >= http.StatusOK
	header := a.Header()
	if mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type")); !a.started || mediaType != "text/html" {
		a.ResponseWriter.WriteHeader(status)
		return
	}
	header["Link"] = append(header["Link"], linkHeaders...)
	keepPrivate(header)

	c, readable := coding.Of(header)
	download := strings.HasPrefix(strings.ToLower(header.Get("Content-Disposition")), "attachment")
	if !readable || download || status == http.StatusPartialContent || status == http.StatusNoContent || status == http.StatusNotModified {
		a.ResponseWriter.WriteHeader(status)
		return
	}
	flush := func() error { return nil }
	if header.Get("Content-Length") == "" {
		flush = http.NewResponseController(a.ResponseWriter).Flush
	}
	for _, describesBytes := range []string{"Content-Length", "Etag", "Last-Modified", "Accept-Ranges", "Content-Digest", "Repr-Digest"} {
		header.Del(describesBytes)
	}
	a.ResponseWriter.WriteHeader(status)
	if a.bodiless {
		return
	}
	from, page := io.Pipe()
	a.page, a.copied = page, make(chan error, 1)
	go func() {
		err := insertLinks(a.ResponseWriter, from, c, flush)
		from.CloseWithError(err)
		a.copied <- err
	}()
}

func (a *advertiser) Write(p []byte) (int, error) {
	a.WriteHeader(http.StatusOK)
	if a.page != nil {
		return a.page.Write(p)
	}
	return a.ResponseWriter.Write(p)
}

// FlushError leaves a page's flushing to the goroutine that writes it.
func (a *advertiser) FlushError() error {
	a.WriteHeader(http.StatusOK)
	if a.page != nil {
		return nil
	}
	return http.NewResponseController(a.ResponseWriter).Flush()
}

func (a *advertiser) Unwrap() http.ResponseWriter { return a.ResponseWriter }

func (a *advertiser) stop(cause error) error {
	if a.page == nil {
		return nil
	}
	a.page.CloseWithError(cause)
	a.page = nil
	return <-a.copied
}

// keepPrivate stops a shared cache from serving a supervised page to anyone else.
func keepPrivate(header http.Header) {
	control := "private, no-cache"
	if strings.Contains(strings.ToLower(strings.Join(header["Cache-Control"], ",")), "no-store") {
		control = "private, no-store"
	}
	for name := range header {
		if strings.HasSuffix(name, "-Cache-Control") || name == "Surrogate-Control" || name == "Edge-Control" || name == "X-Accel-Expires" {
			delete(header, name)
		}
	}
	header.Set("Cache-Control", control)
}
