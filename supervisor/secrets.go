package supervisor

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"halfspan/workflows/limits"
)

// Secrets are what sign-in steps enter, by origin (as browsers write it) and then by name.
type Secrets map[string]map[string]string

// secretNamed finds one of a site's secrets, whatever the letter case of its name.
func secretNamed(secrets map[string]string, name string) (value string, given bool) {
	for each, value := range secrets {
		if strings.EqualFold(each, name) {
			return value, true
		}
	}
	return "", false
}

// LoadSecrets reads a secrets file. An empty path means that there is none.
func LoadSecrets(path string) (Secrets, error) {
	if path == "" {
		return Secrets{}, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the secrets file: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limits.SecretsFile+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the secrets file: %w", err)
	}
	secrets, err := ParseSecrets(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return secrets, nil
}

const secretsShape = `write each site as "https://bank.example: {user: NAME, password: 'SECRET'}"`

var errorLine = regexp.MustCompile(`(?:line |\bL)(\d+)`)

// ParseSecrets reads YAML of the form origin: {name: value}. Values stay as they were typed.
// Its errors give a line and never its text, since a slip can put a secret anywhere.
func ParseSecrets(data []byte) (Secrets, error) {
	if len(data) > limits.SecretsFile {
		return nil, fmt.Errorf("it is over the limit of %d bytes: check that this is the secrets file", limits.SecretsFile)
	}
	secrets := Secrets{}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return secrets, nil
		}
		if err != nil {
			place := ""
			if m := errorLine.FindStringSubmatch(err.Error()); m != nil {
				place = "line " + m[1] + ": "
			}
			return nil, fmt.Errorf("%sthis is not YAML in UTF-8 or UTF-16: use plain spaces, not tabs or non-breaking ones, put values in quotes, and %s", place, secretsShape)
		}
		for _, sites := range document.Content {
			if err := secrets.addSites(sites); err != nil {
				return nil, err
			}
		}
	}
}

func (s Secrets) addSites(sites *yaml.Node) error {
	if sites.Kind != yaml.MappingNode && (sites.Kind != yaml.ScalarNode || sites.Value != "") {
		return fmt.Errorf("line %d: %s", sites.Line, secretsShape)
	}
	for i := 0; i+1 < len(sites.Content); i += 2 {
		key, values := sites.Content[i], sites.Content[i+1]
		address, err := parseAddress(key.Value)
		if err != nil || values.Kind != yaml.MappingNode {
			return fmt.Errorf("line %d: %s", key.Line, secretsShape)
		}
		origin := originOf(address)
		if s[origin] != nil {
			return fmt.Errorf("line %d: %s is listed twice; keep one", key.Line, origin)
		}
		if s[origin], err = siteSecrets(values); err != nil {
			return err
		}
	}
	return nil
}

var (
	gluedComment = regexp.MustCompile(`^#\S`)
	curlyQuoted  = regexp.MustCompile(`^[‘“„].*[’”“]$`)
)

func siteSecrets(values *yaml.Node) (map[string]string, error) {
	named := map[string]string{}
	for i := 0; i+1 < len(values.Content); i += 2 {
		name, value := values.Content[i], values.Content[i+1]
		if _, twice := secretNamed(named, name.Value); twice {
			return nil, fmt.Errorf("line %d: this name is listed twice; keep one", name.Line)
		}
		// YAML takes a leading !, &, *, #, [ or { for its own, which would change a password unseen.
		unquotedEmpty := value.Value == "" && value.Style == 0
		if value.Kind != yaml.ScalarNode || value.Anchor != "" || value.Style&yaml.TaggedStyle != 0 || unquotedEmpty {
			return nil, fmt.Errorf("line %d: the value is missing or has a character that YAML takes for its own; put it in single quotes", name.Line)
		}
		// A sign-in with part of a password, or with more, could lock the account.
		if value.Style == 0 && gluedComment.MatchString(value.LineComment) {
			return nil, fmt.Errorf("line %d: YAML drops what follows the #; put the whole value in single quotes, or a space after the # of a comment", name.Line)
		}
		if value.Style == 0 && curlyQuoted.MatchString(value.Value) {
			return nil, fmt.Errorf("line %d: the value is in curly quotes, which YAML keeps; use straight single quotes", name.Line)
		}
		named[name.Value] = value.Value
	}
	return named, nil
}
