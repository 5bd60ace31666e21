package store

import "context"

// A Revision is one generation of a site's policy.
type Revision struct {
	Site       string
	Generation int64
	Revision   string
	Source     []byte
	Upstream   string
	// Published names the workflows that agents may use.
	Published []string
}

const selectRevisions = `SELECT site, generation, revision, source, upstream, published FROM revisions `

// AddRevision stores r, and wakes the guardians that follow it.
func (tx *Tx) AddRevision(r Revision) {
	tx.write(`INSERT INTO revisions (site, generation, revision, source, upstream, published, created_at)
		SELECT $1, $2, $3, $4, $5, coalesce($6::text[], '{}'), $7 WHERE `+stillCurrent,
		r.Site, r.Generation, r.Revision, r.Source, r.Upstream, r.Published, tx.Now())
	tx.Notify(RevisionTopic)
}

// NewerRevision finds a site's newest revision, if it is past the given generation.
func (s *Store) NewerRevision(ctx context.Context, site string, generation int64) (Revision, error) {
	return one[Revision](ctx, s, selectRevisions+`WHERE site = $1 AND generation > $2 ORDER BY generation DESC LIMIT 1`, site, generation)
}

// HadRevision reports whether a site has ever run the revision.
func (s *Store) HadRevision(ctx context.Context, site, revision string) (had bool, err error) {
	err = s.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM revisions WHERE site = $1 AND revision = $2)`, site, revision).Scan(&had)
	return had, err
}
