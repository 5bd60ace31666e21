package supervisor

import (
	"testing"

	"halfspan/supervisor/browser"
)

func TestASpareTabServesOneSession(t *testing.T) {
	tabs := startTabs(false, true)
	t.Cleanup(func() { _ = tabs.close() })
	open := func() *browser.Tab {
		t.Helper()
		tab, err := tabs.open()
		if err != nil || gone(tab) {
			t.Fatalf("no live tab: %v", err)
		}
		return tab
	}
	first := open()
	tabs.restock()
	spare := tabs.spare
	if second, third := open(), open(); second != spare || second == first || third == second {
		t.Error("the spare tab did not go to the next session alone")
	}
	tabs.restock()
	if err := tabs.browser.Close(); err != nil {
		t.Fatal(err)
	}
	open()
}
