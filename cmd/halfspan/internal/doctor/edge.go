package doctor

import (
	"context"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"halfspan/guardian/protocol"
	"halfspan/proxy/classify"
)

// checkEdge reads one page as different callers. Only a supervised caller's page links to agent.json.
func (d deployment) checkEdge(ctx context.Context) Finding {
	edge := d.site.Edge
	if edge == nil {
		return ok("The site file trusts no edge, so edge headers count for nothing.")
	}
	if _, err := classify.New(d.site); err != nil {
		return failed("Give doctor the same environment as serve.", "%v.", err)
	}
	const byHand = "Have the edge mark a request of yours as a bot's, and look for a Link header that names agent.json."
	claims := http.Header{}
	for name, value := range map[string]string{edge.ScoreHeader: "1", edge.VerifiedHeader: "true", edge.CategoryHeader: strings.Join(edge.AssistantCategories, ",")} {
		if name != "" {
			claims.Set(name, value)
		}
	}
	address, plain := d.findPage(ctx)
	switch {
	case address == "":
		return warning(byHand, "The origin gave no HTML page by which to tell how edge headers are treated.")
	case isSupervised(plain):
		return warning("Run doctor from an address that the edge does not take for a bot's.",
			"The edge's headers arrive: it marks doctor itself as an agent. That hides whether forged ones are removed.")
	}
	forged, err := get(ctx, d.transport, address, claims)
	switch {
	case err != nil || !isPage(forged):
		return warning(byHand, "A request with forged edge headers got no page, so how they are treated cannot be told.")
	case isSupervised(forged):
		return failed("Make the edge overwrite these headers, and list only the edge in networks.", "Edge headers that doctor forged were believed.")
	case edge.SecretHeader == "" || (d.site.Origin.Scheme != "https" && !isLocal(d.site.Origin)):
		return warning(byHand, "Forged edge headers are ignored. Whether the edge's own arrive cannot be told from here.")
	}
	vouched := maps.Clone(claims)
	vouched.Set(edge.SecretHeader, strings.TrimSpace(os.Getenv(edge.SecretEnv)))
	if got, err := get(ctx, d.transport, address, vouched); err != nil || !isSupervised(got) {
		return warning(byHand, "Forged edge headers are ignored, and so are those sent with %s: the edge overwrites them, as it should, or networks leaves this machine out, or serve has another secret.", edge.SecretEnv)
	}
	return ok("Forged edge headers are ignored, and those sent with %s count. Whether the edge itself sends it was not tested.", edge.SecretEnv)
}

// findPage tries the front page, and then the public paths.
func (d deployment) findPage(ctx context.Context) (address string, page answer) {
	paths := []string{"/"}
	for _, public := range d.site.Public {
		if len(public.Params()) == 0 {
			paths = append(paths, public.String())
		}
	}
	for _, path := range paths {
		address = d.site.Origin.String() + path
		if got, err := get(ctx, d.transport, address, nil); err == nil && isPage(got) {
			return address, got
		}
	}
	return "", answer{}
}

func isPage(got answer) bool {
	return got.status == http.StatusOK && strings.HasPrefix(got.header.Get("Content-Type"), "text/html")
}

func isSupervised(got answer) bool {
	return slices.ContainsFunc(got.header.Values("Link"), func(link string) bool { return strings.Contains(link, protocol.ManifestPath) })
}
