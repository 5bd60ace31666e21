package console_test

import (
	"strings"
	"testing"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
	"halfspan/store/storetest"
)

// BenchmarkPages times each page over a million records: 90,000 sessions of 10, and s_old0 with the
// 100,000 that one session may have. A task has 10 records, and a dispatch.
func BenchmarkPages(b *testing.B) {
	r, _ := rig.StartBank(b)
	addSessions(b, r, 90_001)
	storetest.Exec(b, r.DatabaseURL, `UPDATE sessions SET id = 's_old0' WHERE id = 's_old90001'`)
	storetest.Exec(b, r.DatabaseURL, `INSERT INTO evidence (session_id, seq, lines)
		SELECT session, seq, format('{"v":1,"session":"%s","seq":%s,"at":"2026-01-01T00:00:00Z","kind":"%s","task":"t_%s","data":{%s},"prev":"%s","hash":"%6$s"}' || chr(10),
			session, seq, CASE WHEN n % 10 = 0 THEN 'task' WHEN n % 10 = 9 THEN 'outcome' ELSE 'proposal' END, n / 10,
			CASE WHEN n % 10 = 0 THEN '"status":"open","workflow":"transfer","inputs":{"amount":"25.00"},"goal":"' ELSE '"step":"confirm","explanation":"' END || repeat('word ', 40) || '"',
			repeat('0', 64))
		FROM generate_series(0, 999999) n,
			LATERAL (SELECT 's_old' || greatest(n / 10 - 9999, 0) AS session, 1 + CASE WHEN n < 100000 THEN n ELSE n % 10 END AS seq) place`)
	storetest.Exec(b, r.DatabaseURL, `INSERT INTO dispatches (id, session_id, site, task, step, operation, subject, repeat_key, outcome, http_status, sent_at)
		SELECT 'd_' || n || '_1', 's_old' || greatest(n - 9999, 0), $1, 't_' || n, 'confirm', 'transfer', $2, n,
			CASE WHEN n % 1000 = 0 THEN 'uncertain' ELSE 'succeeded' END, 303, now() - interval '30 days' - n * interval '1 second'
		FROM generate_series(0, 99999) n`, r.Origin, bank.User)
	storetest.Exec(b, r.DatabaseURL, `ANALYZE`)
	owner := r.Owner()
	for path := range strings.FieldsSeq(`/ /people /dispatches /sites /sites/budgets /sites/workflows /sites/rehearsal
		/sessions /sessions?after=s_old80000 /sessions?q=user7 /sessions?q=192.0.2.7 /sessions?q=s_old7 /sessions?q=nobody
		/sessions?status=live /sessions?status=expired /sessions?status=terminated /sessions?q=user7&status=closed
		/sessions/s_old7 /sessions/s_old7/tasks/t_10006
		/sessions/s_old0 /sessions/s_old0/records /sessions/s_old0/tasks/t_0 /sessions/s_old0/tasks/t_9999`) {
		b.Run(path, func(b *testing.B) {
			for b.Loop() {
				_, err := owner.Read(b.Context(), r.Console+path)
				rig.Must(b, err)
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms/page")
		})
	}
}
