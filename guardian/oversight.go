package guardian

import (
	"context"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"halfspan/guardian/decide"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/store"
	"halfspan/workflows"
	"halfspan/workflows/limits"
)

// stopID stands for all of a site's sessions among the terminations that proxies mirror.
func stopID(origin string) string { return "site " + origin }

// StopSite stops every agent on a site, permits already issued included, or lets them go on.
func (g *Guardian) StopSite(_ context.Context, origin string, stop bool, by evidence.Person) error {
	origin = strings.ToLower(strings.TrimSuffix(origin, "/"))
	err := g.administer(func(t *turn) error {
		site := standingOf(t.Tx, origin)
		if site.Generation == 0 {
			return protocol.Refuse(protocol.NotFound, "No site has that origin.")
		}
		site.Stopped = stop
		t.SetTerminatedFor(stopID(origin), stop)
		t.record("stop", "", map[string]any{"site": origin, "stopped": stop, "person": by})
		return nil
	})
	if err == nil {
		g.mirror.setTerminated(stopID(origin), stop)
	}
	return err
}

// Stopped reports whether StopSite is in force.
func (s *Site) Stopped() (stopped bool, err error) {
	err = s.g.store.Change("", func(tx *store.Tx) error {
		stopped = standingOf(tx, s.origin).Stopped
		return nil
	})
	return stopped, err
}

func checkRunning(tx *store.Tx, origin string) error {
	if standingOf(tx, origin).Stopped {
		return protocol.Refuse(protocol.Terminated, "The site's owner has stopped all agents.")
	}
	return nil
}

// A BudgetUse is what one subject, login or site has spent of a budget.
type BudgetUse struct {
	Name, By, Whose string
	Spent, Max      decimal.Decimal
	Per             time.Duration
}

// Budgets lists the spending that still counts, up to a limit, in order of budget and spender.
func (s *Site) Budgets(ctx context.Context) (uses []BudgetUse, err error) {
	now, err := s.g.store.Now(ctx)
	if err != nil {
		return nil, err
	}
	prefix := "budget " + s.origin + " "
	keys, tallies, err := store.ListKeyed[decide.Tally](ctx, s.g.store, prefix, limits.ListedBudgets)
	budgets := map[string]workflows.Budget{}
	for _, op := range s.File.Operations {
		for _, budget := range op.Budgets {
			budgets[budget.Name] = budget
		}
	}
	for i, key := range keys {
		name, rest, _ := strings.Cut(strings.TrimPrefix(key, prefix), " ")
		by, whose, _ := strings.Cut(rest, " ")
		if budget, current := budgets[name]; current && tallies[i].Spent(now).IsPositive() {
			uses = append(uses, BudgetUse{name, by, whose, tallies[i].Spent(now), budget.Max, budget.Per})
		}
	}
	return uses, err
}
