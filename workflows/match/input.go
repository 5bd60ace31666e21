package match

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"halfspan/workflows/limits"
)

// Type is the kind of value that an input takes.
type Type string

// The types.
const (
	String   Type = "string"
	Enum     Type = "enum"
	Integer  Type = "integer"
	Decimal  Type = "decimal"
	Boolean  Type = "boolean"
	List     Type = "list"
	FileType Type = "file"
)

// An Input is a named value with its bounds.
type Input struct {
	Name        string
	Type        Type
	Description string
	Default     *Value
	Optional    bool
	Sensitive   bool

	Choices  []string // of an enum
	Unquoted []string // the choices that JSON writes as numbers
	// MinLength and MaxLength count a string's characters, a list's items or a file's bytes.
	MinLength, MaxLength int
	Pattern              *regexp.Regexp // from WholePattern
	Multiline            bool
	Scale                int
	Min, Max             *decimal.Decimal
	Items                *Input   // of a list
	FileTypes            []string // media types, such as image/png or image/*
}

// WholePattern compiles a regular expression that a whole string must match.
func WholePattern(expression string) (*regexp.Regexp, error) {
	if _, err := regexp.Compile(expression); err != nil {
		return nil, err
	}
	return regexp.Compile(`\A(?:` + expression + `)\z`)
}

// Required reports whether a task must give the input.
func (in *Input) Required() bool { return !in.Optional && in.Default == nil }

// Numeric reports whether the input is an integer or a decimal.
func (in *Input) Numeric() bool { return in.Type == Integer || in.Type == Decimal }

// Bounds is a short phrase, such as "0.01 to 500.00" or "checking|savings".
func (in *Input) Bounds() string {
	switch in.Type {
	case Enum:
		return strings.Join(in.Choices, "|")
	case Boolean:
		return "true|false"
	case Integer, Decimal:
		return in.numberBounds()
	case List:
		return in.lengthBounds("items") + ", each " + in.Items.Bounds()
	case FileType:
		if len(in.FileTypes) > 0 {
			return in.lengthBounds("bytes") + " of " + strings.Join(in.FileTypes, "|")
		}
		return in.lengthBounds("bytes")
	}
	if in.Pattern != nil {
		whole := in.Pattern.String()
		return in.lengthBounds("characters") + " matching " + whole[len(`\A(?:`):len(whole)-len(`)\z`)]
	}
	return in.lengthBounds("characters")
}

func (in *Input) lengthBounds(unit string) string {
	if in.MinLength > 0 {
		return fmt.Sprintf("%d to %d %s", in.MinLength, in.MaxLength, unit)
	}
	return fmt.Sprintf("up to %d %s", in.MaxLength, unit)
}

func (in *Input) numberBounds() string {
	switch {
	case in.Min != nil && in.Max != nil:
		return in.format(*in.Min) + " to " + in.format(*in.Max)
	case in.Min != nil:
		return in.format(*in.Min) + " or more"
	case in.Max != nil:
		return "up to " + in.format(*in.Max)
	}
	return "any number"
}

func (in *Input) format(number decimal.Decimal) string {
	return number.StringFixed(int32(in.Scale))
}

// A flaw says what is wrong with a value, as the end of a sentence that starts with its name.
type flaw string

func (in *Input) outOfBounds() flaw { return flaw("must be " + in.Bounds()) }

// exact returns the canonical form of a scalar as a request must spell it.
func (in *Input) exact(text string) (string, flaw) {
	switch in.Type {
	case Enum:
		if !slices.Contains(in.Choices, text) {
			return "", in.outOfBounds()
		}
	case Boolean:
		if text != "true" && text != "false" {
			return "", in.outOfBounds()
		}
	case Integer, Decimal:
		return in.exactNumber(text)
	default:
		return text, in.checkText(text)
	}
	return text, ""
}

var plainNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?$`)

// ParseNumber reads plain digits with an optional minus sign and decimal point. It refuses 1e2,
// +25, 025 and 1,000, which applications read in different ways.
func ParseNumber(text string) (decimal.Decimal, bool) {
	if len(text) > limits.Digits || !plainNumber.MatchString(text) {
		return decimal.Decimal{}, false
	}
	number, err := decimal.NewFromString(text)
	return number, err == nil
}

func (in *Input) exactNumber(text string) (string, flaw) {
	number, ok := ParseNumber(text)
	_, fraction, _ := strings.Cut(text, ".")
	switch {
	case !ok || (number.IsZero() && text[0] == '-'):
		return "", flaw("must be in plain digits, with no separator, exponent, plus sign or leading zero (" + in.Bounds() + ")")
	case len(fraction) > in.Scale && in.Scale == 0:
		return "", flaw("must be a whole number (" + in.Bounds() + ")")
	case len(fraction) > in.Scale:
		return "", flaw(fmt.Sprintf("must have at most %d decimal places (%s)", in.Scale, in.Bounds()))
	case in.Min != nil && number.LessThan(*in.Min), in.Max != nil && number.GreaterThan(*in.Max):
		return "", in.outOfBounds()
	}
	return in.format(number), ""
}

func (in *Input) checkText(text string) flaw {
	if !utf8.ValidString(text) {
		return "must be UTF-8 text"
	}
	length := 0
	for _, r := range text {
		length++
		switch {
		case (r == '\n' || r == '\t') && in.Multiline:
		case r == '\n' || r == '\u2028' || r == '\u2029':
			if !in.Multiline {
				return "must be one line"
			}
		case unicode.IsControl(r) || reorders(r):
			return "must hold no control characters"
		}
	}
	if length < in.MinLength || length > in.MaxLength || (in.Pattern != nil && !in.Pattern.MatchString(text)) {
		return in.outOfBounds()
	}
	return ""
}

// reorders finds the overrides and isolates that could make an approver read other text than is sent.
func reorders(r rune) bool {
	return ('\u202a' <= r && r <= '\u202e') || ('\u2066' <= r && r <= '\u2069')
}

var sha256Hex = regexp.MustCompile(`^[0-9a-f]{64}$`)

func (in *Input) checkFile(f *File) flaw {
	name := Input{MinLength: 1, MaxLength: limits.FileName}
	allows := func(allowed string) bool {
		family, wild := strings.CutSuffix(allowed, "*")
		return allowed == f.Type || (wild && strings.HasPrefix(f.Type, family))
	}
	switch {
	case name.checkText(f.Name) != "" || strings.ContainsAny(f.Name, `/\"`) || strings.Trim(f.Name, ".") == "":
		return "must have a plain file name, with no folder or quotation mark"
	case !mediaType.MatchString(f.Type):
		return "must have a media type, such as application/pdf"
	case !sha256Hex.MatchString(f.SHA256):
		return "must have a sha256 of 64 hex digits"
	case f.Size < int64(in.MinLength) || f.Size > int64(in.MaxLength),
		len(in.FileTypes) > 0 && !slices.ContainsFunc(in.FileTypes, allows):
		return in.outOfBounds()
	}
	return ""
}

var mediaType = regexp.MustCompile(`^[a-z0-9][a-z0-9.+_-]{0,126}/[a-z0-9][a-z0-9.+_-]{0,126}$`)
