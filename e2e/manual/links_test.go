package manual_test

import (
	"cmp"
	"net/url"
	"os"
	"path"
	"slices"
	"testing"

	"halfspan/e2e/rig"
)

func TestLinksAndAnchorsResolve(t *testing.T) {
	t.Parallel()
	for _, p := range allPages(t) {
		for _, link := range p.links {
			target, err := url.Parse(link)
			rig.Must(t, err)
			if target.IsAbs() {
				continue
			}
			name := path.Join(path.Dir(p.name), cmp.Or(target.Path, path.Base(p.name)))
			if _, err := os.Stat(path.Join(root, name)); err != nil {
				t.Errorf("%s links to %s, which is not there", p.name, link)
			} else if target.Fragment != "" && !slices.Contains(readPage(t, name).anchors, target.Fragment) {
				t.Errorf("%s links to %s, which has no such heading", p.name, link)
			}
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	t.Parallel()
	index := readPage(t, "docs/README.md")
	for _, p := range allPages(t) {
		if folder, file := path.Split(p.name); folder != "" && p.name != index.name && !slices.Contains(index.links, file) {
			t.Errorf("%s does not list %s", index.name, file)
		}
	}
}
