package browser

import (
	"context"
	"slices"
	"strings"

	"halfspan/workflows/limits"
	"halfspan/workflows/page"
)

// Alerts returns the untrusted text of visible alerts and live regions, of what the CSS selector
// extra (which may be empty) matches, and the browser's messages for a form that it stopped.
// Redact them, and then Clip them.
func (t *Tab) Alerts(ctx context.Context, extra string) ([]string, error) {
	return inPage(ctx, t, func(ctx context.Context, top *world) (alerts []string, err error) {
		err = t.eachDocument(ctx, top, func(w *world) error {
			texts, err := ask[[]string](ctx, w, "alerts", map[string]any{"extra": extra, "limit": limits.WholeAlert})
			for _, text := range texts {
				if text = Clip(text, limits.WholeAlert); len(alerts) < limits.Alerts && !slices.Contains(alerts, text) {
					alerts = append(alerts, text)
				}
			}
			return err
		})
		return alerts, err
	})
}

// Text returns the visible text of the page and its frames, a line to a block, up to about
// limits.WholePageText. It is untrusted, and holds no field's value.
func (t *Tab) Text(ctx context.Context) (string, error) {
	return inPage(ctx, t, t.text)
}

func (t *Tab) text(ctx context.Context, top *world) (string, error) {
	var texts []string
	room := limits.WholePageText
	err := t.eachDocument(ctx, top, func(w *world) error {
		text, err := ask[string](ctx, w, "text", room)
		kept := text
		if len(text) >= room {
			// Half a word could be half a secret, which no redaction finds.
			kept = text[:max(strings.LastIndexAny(text[:max(room, 0)], " \n"), 0)]
		}
		if kept = strings.ToValidUTF8(kept, ""); kept != "" {
			texts = append(texts, kept)
		}
		room -= len(text)
		return err
	})
	if room < 0 {
		texts = append(texts, "[The page is too long to be read further.]")
	}
	return strings.Join(texts, "\n"), err
}

// eachDocument visits the top document and then those of its visible frames.
func (t *Tab) eachDocument(ctx context.Context, top *world, visit func(*world) error) error {
	worlds := []*world{top}
	for i := 0; i < len(worlds); i++ {
		if err := visit(worlds[i]); err != nil {
			return err
		}
		count, err := ask[int](ctx, worlds[i], "frameCount", nil)
		if err != nil {
			return err
		}
		for index := range min(count, limits.Frames-len(worlds)) {
			w, err := t.frameOf(ctx, worlds[i], "frameAt", index)
			if err != nil {
				return err
			}
			if w != nil {
				worlds = append(worlds, w)
			}
		}
	}
	return nil
}

// Nearest returns locators for the elements most like a control of look's route that matches
// nothing, the best first. They hold page text, which is untrusted.
func (t *Tab) Nearest(ctx context.Context, look *Look, control string) ([]page.Locator, error) {
	wanted, ok := look.route.Control(control)
	if !ok {
		return nil, nil
	}
	return inPage(ctx, t, func(ctx context.Context, top *world) ([]page.Locator, error) {
		p, q, err := t.finder(top, look.route, look.scope.Variables).resolve(ctx, wanted.Locator, 0)
		if p == nil {
			return nil, err
		}
		return ask[[]page.Locator](ctx, p.world, "nearest", map[string]any{"query": q, "count": limits.NearestControls, "limit": limits.AlertText})
	})
}
