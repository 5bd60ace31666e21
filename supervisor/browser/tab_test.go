package browser

import (
	"bytes"
	"errors"
	"image"
	"image/png"
	"net/http"
	"strings"
	"testing"

	"halfspan/workflows/page"
)

func TestTabsAreApartUntilASignInIsCarriedOver(t *testing.T) {
	t.Parallel()
	f := open(t, pages{
		"/":    `<script>document.write("[", document.cookie, "|", localStorage.token, "]")</script>`,
		"/in":  `<script>document.cookie = "login=1"; localStorage.token = "t"</script>`,
		"/out": `<script>localStorage.clear()</script>`,
	}, nil)
	visit := func(paths ...string) {
		for _, path := range paths {
			f.must(f.Navigate(t.Context(), f.url+path))
		}
	}
	f.must(f.SetCookie(t.Context(), f.url, "marker", "m"))
	visit("/in", "/")
	f.wantText("[login=1|t]")
	saved, err := f.FollowSignIn(t.Context(), nil, []string{f.url}, "marker")
	f.must(err)
	if bytes.Contains(saved, []byte("marker")) {
		t.Error("the marker was saved")
	}
	f.openIn(shared, nil)
	visit("/")
	f.wantText("[|undefined]")
	f.openIn(shared, nil).must(f.ImportSignIn(t.Context(), saved))
	visit("/")
	f.wantText("[login=1|t]")
	visit("/out", "/")
	f.wantText("[login=1|undefined]")
}

func TestAPageHasItsWholeViewport(t *testing.T) {
	t.Parallel()
	f := open(t, pages{"/": `<p style="position: fixed; right: 0; bottom: 0; margin: 0; width: 300px; height: 99px; background: red"></p>
		<script>new IntersectionObserver(([seen]) => requestAnimationFrame(() => {
			seen.target.innerHTML = "<button>Go</button> " + [innerWidth, innerHeight, devicePixelRatio, seen.isIntersecting, document.visibilityState].join(" ")
		})).observe(document.querySelector("p"))</script>`}, controls{"go": button("Go")})
	f.do(Step{Control: "go", Action: page.Click})
	f.wantText("1280 800 1 true visible")
	shot, err := f.Screenshot(t.Context())
	f.must(err)
	picture, err := png.Decode(bytes.NewReader(shot))
	f.must(err)
	if r, g, _, _ := picture.At(1278, 798).RGBA(); picture.Bounds().Size() != image.Pt(1280, 800) || r != 0xffff || g != 0 {
		t.Errorf("the screenshot is %v, and its far corner is %v", picture.Bounds(), picture.At(1278, 798))
	}
}

func TestAWarmTabIsBlank(t *testing.T) {
	t.Parallel()
	f := serve(t, nil).openIn(shared, nil)
	f.must(f.Warm(t.Context()))
	if text, err := f.Text(t.Context()); text != "" || err != nil {
		t.Errorf("it shows %q, %v", text, err)
	}
}

func TestNavigateNamesItsFailure(t *testing.T) {
	t.Parallel()
	f := open(t, nil, nil)
	f.mux.HandleFunc("/drop", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	for _, address := range []string{"data:text/html,canary", f.url + "/.halfspan/v1/canary", f.url + "/drop?canary"} {
		if err := f.Navigate(t.Context(), address); !errors.Is(err, ErrNavigation) || strings.Contains(err.Error(), "canary") {
			t.Errorf("%s: %v", address, err)
		}
	}
	if got := f.observe().Observation.Route; got != "" {
		t.Errorf("an error page is route %q", got)
	}
}

func TestMissingBrowser(t *testing.T) {
	t.Setenv(executableVariable, "/halfspan-test-absent")
	if _, err := Launch(t.Context(), Options{}); !errors.Is(err, ErrNotInstalled) || !strings.Contains(err.Error(), executableVariable) {
		t.Errorf("got %v", err)
	}
}
