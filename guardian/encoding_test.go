package guardian

import (
	standard "encoding/json"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/goccy/go-json"
	"github.com/shopspring/decimal"

	"halfspan/guardian/decide"
	"halfspan/guardian/permit"
	"halfspan/workflows/match"
)

// The store and the evidence use a faster JSON library than the standard one, which reads them back elsewhere.
func TestStoredTypesEncodeAsTheStandardLibraryDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, kind := range []any{
		session{}, Hold{}, held{}, history{}, blockers{}, Delegation{}, decide.Tally{}, permit.Claims{},
		taskRecord{}, permitRecord{}, decisionRecord{}, dispatchRecord{}, holdRecord{}, Ending{},
	} {
		for range 200 {
			value, ours, theirs := reflect.New(reflect.TypeOf(kind)), reflect.New(reflect.TypeOf(kind)), reflect.New(reflect.TypeOf(kind))
			fill(random, value.Elem())
			got, err := json.Marshal(value.Interface())
			want, standardErr := standard.Marshal(value.Interface())
			if err != nil || standardErr != nil || string(got) != string(want) {
				t.Fatalf("%T:\n got %s, %v\nwant %s, %v", kind, got, err, want, standardErr)
			}
			err, standardErr = json.Unmarshal(got, ours.Interface()), standard.Unmarshal(got, theirs.Interface())
			if err != nil || standardErr != nil || !reflect.DeepEqual(ours.Interface(), theirs.Interface()) {
				t.Fatalf("%s:\n got %+v, %v\nwant %+v, %v", got, ours, err, theirs, standardErr)
			}
		}
	}
}

// fill leaves a part of v at zero one time in five.
func fill(random *rand.Rand, v reflect.Value) {
	if random.IntN(5) == 0 {
		return
	}
	text := func() (s string) {
		for range random.IntN(24) {
			s += []string{"plain", `"`, `\`, "\n", "\x00", "\x7f", "<", "é", "\u2028", "\u202e", "😀"}[random.IntN(11)]
		}
		return s
	}
	for _, leaf := range []any{
		time.UnixMicro(random.Int64N(1 << 52)).UTC(), decimal.New(random.Int64N(1e9), -2), standard.RawMessage(`[1.10,"x"]`),
		[]match.Value{{Text: text()}, {List: []string{text()}}, {File: &match.File{Name: text(), Size: 1}}}[random.IntN(3)],
	} {
		if v.Type() == reflect.TypeOf(leaf) {
			v.Set(reflect.ValueOf(leaf))
			return
		}
	}
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() || field.Anonymous {
				fill(random, v.Field(i))
			}
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(random, v.Elem())
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), random.IntN(3), 2))
		for i := range v.Len() {
			fill(random, v.Index(i))
		}
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range random.IntN(3) {
			member := reflect.New(v.Type().Elem()).Elem()
			fill(random, member)
			v.SetMapIndex(reflect.ValueOf(text()).Convert(v.Type().Key()), member)
		}
	case kind == reflect.String:
		v.SetString(text())
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(random.Int64N(1 << 31))
	}
}
