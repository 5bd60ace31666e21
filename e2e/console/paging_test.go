package console_test

import (
	"io"
	"regexp"
	"slices"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/store"
	"halfspan/store/storetest"
)

func TestLongListsArePagedWithoutLoss(t *testing.T) {
	t.Parallel()
	r, _ := rig.StartBank(t)
	addSessions(t, r, 1)
	// Task t_1 has 250 records, and an outcome that comes after 60 other tasks.
	storetest.Exec(t, r.DatabaseURL, `INSERT INTO evidence (session_id, seq, lines)
		SELECT 's_old1', n, format('{"seq":%s,"kind":"%s","task":"t_%s","data":{"status":"open"}}' || chr(10), n,
			CASE WHEN n = 311 THEN 'outcome' WHEN n BETWEEN 2 AND 250 THEN 'result' ELSE 'task' END, CASE WHEN n BETWEEN 251 AND 310 THEN n ELSE 1 END)
		FROM generate_series(1, 311) n`)
	next := regexp.MustCompile(`rel="next" href="([^"]+)"`)
	for path, want := range map[string]struct {
		item         string
		items, pages int
	}{
		"/sessions/s_old1":           {`/tasks/t_\d+`, 61, 3},
		"/sessions/s_old1/tasks/t_1": {`Record \d+`, 251, 3},
		"/sessions/s_old1/records":   {`Record \d+`, 311, 4},
	} {
		seen, items, pages := map[string]bool{}, 0, 0
		for link := []string{"", ""}; link != nil; pages++ {
			response, err := r.Owner().Client.Get(r.Console + path + link[1])
			rig.Must(t, err)
			page, err := io.ReadAll(response.Body)
			response.Body.Close()
			rig.Must(t, err)
			for _, item := range regexp.MustCompile(want.item).FindAllString(string(page), -1) {
				seen[item], items = true, items+1
			}
			link = next.FindStringSubmatch(string(page))
		}
		if items != want.items || len(seen) != items || pages != want.pages {
			t.Errorf("%s shows %d items, %d distinct, on %d pages; want %v", path, items, len(seen), pages, want)
		}
	}
}

func TestExpiredSessionsArePagedByTheirExpiry(t *testing.T) {
	t.Parallel()
	r, _ := rig.StartBank(t)
	addSessions(t, r, 4)
	storetest.Exec(t, r.DatabaseURL, `UPDATE sessions SET status = 'live', expires_at = now() - interval '1 hour' *
		CASE id WHEN 's_old1' THEN 2 WHEN 's_old2' THEN -1 ELSE 1 END WHERE site <> ''`)
	var listed []string
	for search := (store.SessionSearch{Status: "expired", Limit: 1}); len(listed) < 5; {
		page, err := r.Store.Sessions(t.Context(), search)
		if rig.Must(t, err); len(page) == 0 {
			break
		}
		listed, search.After = append(listed, page[0].ID), page[0].ID
	}
	if !slices.Equal(listed, []string{"s_old4", "s_old3", "s_old1"}) {
		t.Errorf("got %q", listed)
	}
}
