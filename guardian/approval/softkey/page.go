package softkey

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// A Term is one labelled line of an approval page.
type Term struct{ Label, Value string }

// A Page is what the console showed.
type Page struct {
	Text string
	// Terms are empty for a stranger, and TermsHash also once the request is answered.
	Terms     []Term
	TermsHash string
	// Reason is the model's, on the page of a pause or a hold.
	Reason string
}

// Read opens a page of the console.
func (o *Owner) Read(ctx context.Context, link string) (page Page, err error) {
	body, err := o.fetch(ctx, http.MethodGet, link, nil)
	if err != nil {
		return page, err
	}
	document, err := html.Parse(bytes.NewReader(body))
	if err != nil {
		return page, err
	}
	page.Text = text(document)
	for node := range document.Descendants() {
		page.TermsHash += attribute(node, "data-terms-hash")
		if attribute(node, "class") == "reason" {
			page.Reason = text(node)
		}
		if slices.Contains(strings.Fields(attribute(node, "class")), "terms") {
			for row := range node.ChildNodes() {
				if row.FirstChild != nil {
					page.Terms = append(page.Terms, Term{text(row.FirstChild), text(row.LastChild)})
				}
			}
		}
	}
	return page, nil
}

func attribute(node *html.Node, name string) string {
	for _, a := range node.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func text(parent *html.Node) string {
	var all strings.Builder
	for node := range parent.Descendants() {
		if node.Type == html.TextNode {
			all.WriteString(node.Data)
		}
	}
	return all.String()
}
