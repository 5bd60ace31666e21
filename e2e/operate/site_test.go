package operate_test

import (
	"net/http"
	"testing"

	"halfspan/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

var save = rig.Assignment("save", nil)

// install is in front of an application that hangs up on the note "drop".
func install(t *testing.T, siteFile string) *rig.Install {
	t.Parallel()
	return rig.NewInstall(t, siteFile, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.PostFormValue("text") == "drop" {
			panic(http.ErrAbortHandler)
		}
	}))
}
