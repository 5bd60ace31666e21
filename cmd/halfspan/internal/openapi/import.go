// Package openapi drafts a site file's API operations from an OpenAPI 3 or Swagger 2 description.
package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"halfspan/workflows"
	"halfspan/workflows/limits"
)

// Options choose what is drafted. Operations holds ids; none means all.
type Options struct {
	Operations       []string
	Origin, Upstream string
}

// A Draft is a site file that loads. Notes say what is missing from it, one line each.
type Draft struct {
	YAML             []byte
	Notes            []string
	Drafted, LeftOut int
}

// The .invalid names never resolve, so an unfinished draft sends nothing anywhere.
const (
	noOrigin   = "https://origin.invalid"
	noUpstream = "https://upstream.invalid"
)

// identityCheck stands in for what no description says. Nobody can consent until it answers.
const identityCheck = "POST /halfspan/identity"

// An endpoint is one method at one path.
type endpoint struct {
	*openapi3.Operation
	name, method, path string
	segments           []string
	shared             openapi3.Parameters
}

// Import drafts a site file. With an error, the draft may still have notes that explain it.
func Import(r io.Reader, options Options) (Draft, error) {
	var draft Draft
	d, err := read(r)
	if err != nil {
		return draft, err
	}
	all := d.endpoints()
	chosen, err := choose(all, options.Operations)
	if err != nil {
		return draft, err
	}
	options = draft.addresses(d, options)
	file, err := d.siteFile(options, block())
	if err != nil {
		return draft, fmt.Errorf("check --origin and --upstream: %w", err)
	}
	// The whole file is joined from the operations' texts, since the encoder keeps all that it has written.
	file = append(file, "operations:\n"...)
	headLength := len(file)
	for _, e := range chosen {
		operation, notes, err := d.operation(e, all)
		var alone []byte
		if err == nil {
			alone, err = d.siteFile(options, set(block(), e.name, operation))
		}
		if err != nil {
			draft.LeftOut++
			draft.note("%s is left out: %v", e.name, err)
			continue
		}
		draft.Drafted++
		file = append(file, alone[headLength:]...)
		for _, note := range notes {
			draft.note("%s: %s", e.name, note)
		}
	}
	if draft.Drafted == 0 {
		return draft, errors.New("no operation could be drafted; write them by hand")
	}
	if err := firstFault(file); err != nil {
		return draft, fmt.Errorf("choose fewer operations with --operation: %w", err)
	}
	draft.YAML = file
	return draft, nil
}

func (draft *Draft) note(format string, args ...any) {
	draft.Notes = append(draft.Notes, printable(fmt.Sprintf(format, args...)))
}

// addresses never takes the upstream from the description, since the credential is sent there.
func (draft *Draft) addresses(d *description, options Options) Options {
	draft.note("Set api.identity_check, and api.credential if the application needs one.")
	if options.Upstream == "" {
		options.Upstream = noUpstream
		draft.note("Set upstream to the application's own address.")
	}
	if options.Origin == "" {
		server := firstServer(d.Servers)
		options.Origin = server.Scheme + "://" + server.Host
		if _, err := d.siteFile(Options{Origin: options.Origin, Upstream: noUpstream}, block()); err != nil {
			options.Origin = noOrigin
			draft.note("Set origin to the address that agents call.")
		}
	}
	return options
}

// siteFile writes the file and loads it, so that the loader alone decides what can be expressed.
func (d *description) siteFile(options Options, operations *node) ([]byte, error) {
	root := block()
	root.HeadComment = "A draft. Keep only the operations that agents need, and read their bounds and returns."
	set(root, "site", summary(cmp.Or(printable(cmp.Or(d.Info, &openapi3.Info{}).Title), "API")))
	set(root, "origin", text(options.Origin))
	set(root, "upstream", text(options.Upstream))
	set(root, "api", set(block(), "identity_check", text(identityCheck)))
	setIfAny(root, "operations", operations)
	file, err := encode(root)
	if err != nil {
		return nil, err
	}
	return file, firstFault(file)
}

func firstFault(file []byte) error {
	_, err := workflows.Parse("draft", file, workflows.Options{})
	if problems, ok := errors.AsType[workflows.Problems](err); ok {
		return errors.New(printable(problems[0].Cause))
	}
	return err
}

func firstServer(servers openapi3.Servers) *url.URL {
	if len(servers) == 0 || servers[0] == nil {
		return &url.URL{}
	}
	address := servers[0].URL
	for name, variable := range servers[0].Variables {
		address = strings.ReplaceAll(address, "{"+name+"}", cmp.Or(variable, &openapi3.ServerVariable{}).Default)
	}
	parsed, _ := url.Parse(address) // One that cannot be read counts as none.
	return cmp.Or(parsed, &url.URL{})
}

func (d *description) endpoints() []endpoint {
	var all []endpoint
	taken, paths := names{}, d.Paths.Map()
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		item := cmp.Or(paths[path], &openapi3.PathItem{})
		operations := item.Operations()
		for _, method := range slices.Sorted(maps.Keys(operations)) {
			o := operations[method]
			base := firstServer(slices.Concat(*cmp.Or(o.Servers, &openapi3.Servers{}), item.Servers, d.Servers)).EscapedPath()
			full := strings.TrimSuffix("/"+strings.Trim(base, "/"), "/") + path
			name := taken.claim(cmp.Or(o.OperationID, strings.ToLower(method)+path))
			all = append(all, endpoint{o, name, method, full, strings.Split(full, "/"), item.Parameters})
		}
	}
	return all
}

func choose(all []endpoint, ids []string) ([]endpoint, error) {
	if len(ids) == 0 && len(all) > limits.ImportedOperations {
		return nil, fmt.Errorf("there are more than %d operations; choose some with --operation", limits.ImportedOperations)
	}
	for _, id := range ids {
		if !slices.ContainsFunc(all, func(e endpoint) bool { return e.is(id) }) {
			return nil, fmt.Errorf("no operation has the id %q; import without --operation to see them all", id)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(e endpoint) bool { return len(ids) > 0 && !slices.ContainsFunc(ids, e.is) }), nil
}

// is takes the drafted name for the id of an operation that has none.
func (e endpoint) is(id string) bool { return id == cmp.Or(e.OperationID, e.name) }
