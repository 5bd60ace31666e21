package record

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// A node is a YAML value. The file is edited as nodes, which keep the owner's order, quotes and comments.
type node = yaml.Node

func text(value string) *node {
	n := &node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(value, "\ufffd")}
	if strings.ContainsAny(value, "\r\n{}[],?:#") && !strings.HasPrefix(value, "http") {
		n.Style = yaml.DoubleQuotedStyle
		if strings.Contains(value, `"`) && !strings.ContainsAny(value, "'\r\n") {
			n.Style = yaml.SingleQuotedStyle
		}
	}
	return n
}

// bare is a number, a boolean or null.
func bare(value any) *node { return &node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)} }

// inline is a mapping on one line. A value is a node or a string, and an empty string is left out.
func inline(pairs ...any) *node {
	n := &node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	for pair := range slices.Chunk(pairs, 2) {
		if value, isNode := pair[1].(*node); isNode {
			put(n, fmt.Sprint(pair[0]), value)
		} else if pair[1] != "" {
			put(n, fmt.Sprint(pair[0]), text(fmt.Sprint(pair[1])))
		}
	}
	return n
}

func block(pairs ...any) *node {
	n := inline(pairs...)
	n.Style = 0
	return n
}

func sequence(items ...*node) *node { return &node{Kind: yaml.SequenceNode, Content: items} }

func list(values ...string) *node {
	n := &node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, value := range values {
		n.Content = append(n.Content, text(value))
	}
	return n
}

// put adds an entry, unless the value is nil or an empty block.
func put(mapping *node, key string, value *node) {
	if value != nil && (value.Kind != yaml.MappingNode || value.Style != 0 || len(value.Content) > 0) {
		mapping.Content = append(mapping.Content, text(key), value)
	}
}

// get follows aliases and merges, and returns nil if there is no such key.
func get(mapping *node, key string) *node {
	if mapping == nil {
		return nil
	}
	if mapping.Alias != nil {
		return get(mapping.Alias, key)
	}
	var merged *node
	for pair := range slices.Chunk(mapping.Content, 2) {
		if mapping.Kind != yaml.MappingNode {
			break
		} else if pair[0].Value == key {
			return pair[1]
		} else if pair[0].Value == "<<" {
			for _, source := range append([]*node{pair[1]}, pair[1].Content...) {
				if merged == nil {
					merged = get(source, key)
				}
			}
		}
	}
	return merged
}

// section returns the mapping under a key, ready to be added to. What an alias brought stays
// shared, and is not changed.
func section(parent *node, key string) *node {
	found := get(parent, key)
	at := slices.Index(parent.Content, found)
	if at < 0 {
		parent.Content = append(parent.Content, text(key), block())
		at = len(parent.Content) - 1
		if found != nil {
			put(parent.Content[at], "<<", detached(found))
		}
	} else if found.Alias != nil {
		parent.Content[at] = block()
		parent.Content[at].Content = []*node{bare("<<"), found}
	}
	own := parent.Content[at]
	if own.LineComment != "" { // It would have no line to end once the mapping is a block.
		parent.Content[at-1].LineComment, own.LineComment = own.LineComment, ""
	}
	own.Kind, own.Tag, own.Value, own.Style, parent.Style = yaml.MappingNode, "", "", 0, 0
	return own
}

// detached copies a value without its aliases, anchors and comments.
func detached(n *node) *node {
	if n.Alias != nil {
		return detached(n.Alias)
	}
	copied := &node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value}
	for _, child := range n.Content {
		copied.Content = append(copied.Content, detached(child))
	}
	return copied
}

func walk(n *node, visit func(*node)) {
	visit(n)
	for _, child := range n.Content {
		walk(child, visit)
	}
}

// blankLine stands for an empty line while the file is nodes, which have no place for one.
const blankLine = "#halfspan:blank"

var blankLines = regexp.MustCompile(`(?m)\n*^ *` + blankLine + `$`)

// keepBlankLines marks each key that has an empty line above it, or above its comment.
func keepBlankLines(root *node, source []byte) {
	lines := bytes.Split(source, []byte("\n"))
	walk(root, func(n *node) {
		for i := 2; n.Kind == yaml.MappingNode && n.Style == 0 && i < len(n.Content); i += 2 {
			key := n.Content[i]
			above := key.Line - 2
			if key.HeadComment != "" {
				above -= strings.Count(key.HeadComment, "\n") + 1
			}
			if above >= 0 && above < len(lines) && len(bytes.TrimSpace(lines[above])) == 0 {
				spaceAbove(key)
			}
		}
	})
}

func spaceAbove(key *node) {
	key.HeadComment = strings.TrimSpace(blankLine + "\n" + key.HeadComment)
}

func render(document *node) ([]byte, error) {
	walk(document, func(n *node) {
		if n.Value == "<<" && n.Tag == "!!merge" {
			n.Tag = ""
		}
	})
	data, err := yaml.Dump(document, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1), yaml.WithQuotePreference(yaml.QuoteDouble))
	return blankLines.ReplaceAll(data, []byte("\n")), err
}
