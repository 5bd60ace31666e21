package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"halfspan/e2e/rig"
)

// atTerminal types into an interactive shell through zsh's pseudo-terminal, with a Tab at the end of
// the line, and then has the shell echo what the line has become.
const atTerminal = `
	zmodload zsh/zpty
	zpty shell "TERM=dumb PS1='pro''mpt>' $1"
	zpty -r shell _ '*prompt>*'
	zpty -w shell "$2"
	zpty -r shell _ '*prompt>*'
	zpty -w shell "$3"$'\t\001echo >completed \005; exit'
	while zpty -r shell _; do :; done
	cat completed`

func TestCompletion(t *testing.T) {
	t.Parallel()
	const zsh = "bindkey -e; autoload compinit; "
	for name, arguments := range map[string][]string{
		"bash":         {"zsh", "-fc", atTerminal, "zsh", "bash --norc", `eval "$(halfspan completion bash)"`},
		"zsh":          {"zsh", "-fc", atTerminal, "zsh", "zsh -f", zsh + "compinit -D -u; source <(halfspan completion zsh)"},
		"zsh by fpath": {"zsh", "-fc", atTerminal, "zsh", "zsh -f", zsh + "halfspan completion zsh >_halfspan; fpath+=($PWD); compinit -D -u"},
		"fish": {"fish", "--no-config", "-c", `halfspan completion fish | source
			echo (string replace --regex ' \S*$' '' $argv[1]) (complete --do-complete $argv[1] | cut -f1)`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for typed, want := range map[string]string{
				"halfspan keys rot":             "halfspan keys rotate",
				"halfspan serve --dra":          "halfspan serve --drafts",
				"halfspan serve --log-format j": "halfspan serve --log-format json",
				"halfspan check sit":            "halfspan check site.yaml",
			} {
				shell := command(t, arguments[0], append(arguments[1:], typed)...)
				rig.Must(t, os.WriteFile(filepath.Join(shell.Dir, "site.yaml"), nil, 0o600))
				if got := strings.TrimSpace(output(t, shell)); got != want {
					t.Errorf("%q became %q, want %q", typed, got, want)
				}
			}
		})
	}
}
