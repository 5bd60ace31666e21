package filter_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"halfspan/workflows/filter"
	"halfspan/workflows/limits"
)

func listing(tb testing.TB, paths string) *filter.Fields {
	tb.Helper()
	fields := &filter.Fields{}
	for path := range strings.FieldsSeq(paths) {
		if err := fields.Add(path); err != nil {
			tb.Fatal(err)
		}
	}
	return fields
}

var answers = []struct{ paths, body, want string }{
	{"id payee.name", `{"id":1,"iban":"x","payee":{"email":"x","name":"A"}}`, `{"id":1,"payee":{"name":"A"}}`},
	{"items.total", `{"items":[{"total":1,"card":"x"},"x",[{"total":2},3],{}]}`, `{"items":[{"total":1},[{"total":2}],{}]}`},
	{"id", ` [ {"id": null, "a": {"id": "x"}}, "x" ] `, `[{"id":null}]`},
	{"n", `{"n":[25.10,-0,1E400,12345678901234567890123.000]}`, `{"n":[25.10,-0,1E400,12345678901234567890123.000]}`},
	{"owner tags", `{"owner":{"email":"x"},"tags":["a",{"email":"x"},true]}`, `{"tags":["a",true]}`},
	{"owner.name", `{"owner":"x"}`, `{}`},
	{"owner owner.name", `[{"owner":"A"},{"owner":{"name":"A","email":"x"}}]`, `[{"owner":"A"},{"owner":{"name":"A"}}]`},
	{"a.b.* a.b", `{"a":{"b":{"c":[{"d":1.0}]},"e":"x"}}`, `{"a":{"b":{"c":[{"d":1.0}]}}}`},
	{"id a.b", `{"ID":"x","id ":"x","a.b":"x","\u0069d":"\u00e9\n"}`, `{"id":"é\n"}`},
	{"id", `"x"`, `{}`},
	{"id", "\ufeff{\"id\":1}\r\n", `{"id":1}`},
	{"", `{"id":"x"}`, `{}`},
}

func TestOnlyListedFieldsPass(t *testing.T) {
	t.Parallel()
	for _, c := range answers {
		if got, err := listing(t, c.paths).Apply([]byte(c.body)); err != nil || string(got) != c.want {
			t.Errorf("%s of %s = %s, %v; want %s", c.paths, c.body, got, err, c.want)
		}
	}
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestADoubtfulAnswerGivesNothing(t *testing.T) {
	t.Parallel()
	fields := listing(t, "id all.*")
	for body, want := range map[string]string{
		``: "well-formed", `<p>secret`: "well-formed", `{"id":1,"secret":`: "well-formed", `{"id":1]`: "well-formed", `[1,]`: "well-formed",
		`{"id":1} {"secret":1}`: "well-formed", `{"id":1}secret`: "well-formed", "{\"secret\":\"\xff\"}": "UTF-8", `{"id":"\ud800"}`: "UTF-8",
		`{"id":1,"\u0069d":2}`: "twice", `{"a":{"secret":1,"secret":2}}`: "twice",
		nested(limits.ReturnsDepth + 1): "deeper", `{"secret":` + nested(100_000) + `}`: "deeper", `{"all":` + nested(limits.ReturnsDepth) + `}`: "deeper",
	} {
		got, err := fields.Apply([]byte(body))
		if got != nil || err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.40q gives %q, %v; want an error with %q", body, got, err, want)
		}
	}
	if _, err := fields.Apply([]byte(nested(limits.ReturnsDepth))); err != nil {
		t.Errorf("at the limit: %v", err)
	}
}

func TestEverythingAndNothing(t *testing.T) {
	t.Parallel()
	if got, err := filter.Everything().Apply([]byte("a,b")); err != nil || string(got) != "a,b" || !filter.Everything().All() {
		t.Errorf("everything gives %q, %v", got, err)
	}
	var none *filter.Fields
	if got, err := none.Apply([]byte("{}")); err == nil || got != nil || none.All() || listing(t, "a.*").All() {
		t.Errorf("no list gives %q, %v", got, err)
	}
}

func TestBadPathsAreRefused(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"", "*", ".*", "a.", ".a", "a..b", "a.*.b", "a*", "a[].b", "a. b", strings.Repeat("a.", limits.ReturnsDepth) + "a"} {
		if (&filter.Fields{}).Add(path) == nil {
			t.Errorf("%q is accepted", path)
		}
	}
}

// scalars lists the scalars of a body, as another parser reads it, that keep accepts by their path.
func scalars(t *testing.T, body []byte, keep func(path []string) bool) []string {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte("\ufeff"))))
	decoder.UseNumber()
	var root any
	if err := decoder.Decode(&root); err != nil {
		t.Fatalf("%q: %v", body, err)
	}
	var found []string
	var walk func(value any, path []string)
	walk = func(value any, path []string) {
		switch value := value.(type) {
		case map[string]any:
			for name, member := range value {
				walk(member, append(slices.Clone(path), name))
			}
		case []any:
			for _, item := range value {
				walk(item, path)
			}
		default:
			if line, err := json.Marshal([]any{path, value}); err != nil {
				t.Fatal(err)
			} else if keep(path) {
				found = append(found, string(line))
			}
		}
	}
	walk(root, nil)
	slices.Sort(found)
	return found
}

func FuzzTheOutputHasExactlyTheListedValues(f *testing.F) {
	for _, c := range answers {
		f.Add(c.paths, []byte(c.body))
	}
	f.Fuzz(func(t *testing.T, paths string, body []byte) {
		fields := &filter.Fields{}
		listed := slices.DeleteFunc(strings.Fields(paths), func(path string) bool { return fields.Add(path) != nil })
		out, err := fields.Apply(body)
		if err != nil {
			if out != nil {
				t.Fatalf("an error comes with %q", out)
			}
			return
		}
		want := scalars(t, body, func(path []string) bool {
			return slices.ContainsFunc(listed, func(entry string) bool {
				entry, whole := strings.CutSuffix(entry, ".*")
				names := strings.Split(entry, ".")
				return slices.Equal(path, names) || (whole && len(path) > len(names) && slices.Equal(path[:len(names)], names))
			})
		})
		if got := scalars(t, out, func([]string) bool { return true }); !slices.Equal(got, want) {
			t.Fatalf("%q of %q has %q, want %q", listed, body, got, want)
		}
	})
}
