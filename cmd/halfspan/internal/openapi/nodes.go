package openapi

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"halfspan/workflows/limits"
)

type node = yaml.Node

func block() *node { return &node{Kind: yaml.MappingNode} }

func inline() *node { return &node{Kind: yaml.MappingNode, Style: yaml.FlowStyle} }

func sequence(items ...*node) *node {
	return &node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle, Content: items}
}

// bare is a number or a boolean.
func bare(value any) *node { return &node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)} }

var plainText = regexp.MustCompile(`^[A-Za-z_][\w.-]*$`)

// text stays text, whatever it holds.
func text(value string) *node {
	n := &node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
	if !plainText.MatchString(value) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

func set(mapping *node, key string, value *node) *node {
	mapping.Content = append(mapping.Content, text(key), value)
	return mapping
}

func setIfAny(mapping *node, key string, value *node) {
	if len(value.Content) > 0 || value.Value != "" {
		set(mapping, key, value)
	}
}

func encode(root *node) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(root), encoder.Close())
	return out.Bytes(), err
}

// printable puts text on one line with no control characters, for a comment or a terminal.
func printable(value string) string {
	return strings.Join(strings.FieldsFunc(value, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

func summary(value string) *node {
	return text(fmt.Sprintf("%.*s", limits.ImportedText, printable(value)))
}
