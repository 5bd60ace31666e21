// Package manual_test holds the manual to the product. Every command comes from the Markdown itself.
package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"halfspan/e2e/rig"
)

const root = "../.."

func TestMain(m *testing.M) { rig.Main(m) }

// A page is a Markdown file, named by its path from the repository's root.
type page struct {
	name                  string
	blocks                []block
	spans, links, anchors []string
}

type block struct{ language, text string }

var (
	imageSource = regexp.MustCompile(`<img [^>]*src="([^"]+)"`)
	// notInAnchor is what GitHub drops from a heading.
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func allPages(t *testing.T) (pages []page) {
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		paths, err := filepath.Glob(filepath.Join(root, pattern))
		rig.Must(t, err)
		for _, path := range paths {
			pages = append(pages, readPage(t, strings.TrimPrefix(path, root+"/")))
		}
	}
	return pages
}

func readFile(t *testing.T, name string) []byte {
	t.Helper()
	source, err := os.ReadFile(filepath.Join(root, name))
	rig.Must(t, err)
	return source
}

func readPage(t *testing.T, name string) page {
	p, source := page{name: name}, readFile(t, name)
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	rig.Must(t, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.FencedCodeBlock:
			p.blocks = append(p.blocks, block{string(n.Language(source)), string(n.Lines().Value(source))})
		case *ast.CodeBlock:
			p.blocks = append(p.blocks, block{"sh", string(n.Lines().Value(source))})
		case *ast.CodeSpan:
			p.spans = append(p.spans, wordsOf(n, source))
		case *ast.Link:
			p.links = append(p.links, string(n.Destination))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.Heading:
			p.anchors = append(p.anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(wordsOf(n, source)), ""), " ", "-"))
		}
		return ast.WalkContinue, nil
	}))
	for _, image := range imageSource.FindAllSubmatch(source, -1) {
		p.links = append(p.links, string(image[1]))
	}
	return p
}

func wordsOf(node ast.Node, source []byte) string {
	if leaf, ok := node.(*ast.Text); ok {
		return strings.ReplaceAll(string(leaf.Value(source)), "\n", " ")
	}
	var words strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		words.WriteString(wordsOf(child, source))
	}
	return words.String()
}

// yaml returns the page's first YAML block that has the phrase in it.
func (p page) yaml(t *testing.T, phrase string) string {
	t.Helper()
	for _, b := range p.blocks {
		if b.language == "yaml" && strings.Contains(b.text, phrase) {
			return b.text
		}
	}
	t.Fatalf("%s has no YAML with %q", p.name, phrase)
	return ""
}
