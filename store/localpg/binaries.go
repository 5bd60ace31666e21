//go:build unix

package localpg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

var packagedFolders = []string{
	"/usr/lib/postgresql/[1-9][0-9]/bin",
	"/usr/pgsql-[1-9][0-9]/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
}

var errNotInstalled = errors.New("PostgreSQL is not installed")

var majorVersion = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// installations lists the folders that hold a server: those on PATH, then packaged ones, newest first.
func installations() []string {
	folders := filepath.SplitList(os.Getenv("PATH"))
	for _, pattern := range packagedFolders {
		matches, _ := filepath.Glob(pattern) // fails only on a malformed pattern
		slices.Reverse(matches)
		folders = append(folders, matches...)
	}
	return slices.DeleteFunc(folders, func(dir string) bool {
		_, noServer := exec.LookPath(filepath.Join(dir, "postgres"))
		_, noInitdb := exec.LookPath(filepath.Join(dir, "initdb"))
		return !filepath.IsAbs(dir) || noServer != nil || noInitdb != nil
	})
}

// findBinaries picks the first installation of the given major version, or of any if it is empty.
func findBinaries(ctx context.Context, installed []string, major string) (string, error) {
	if len(installed) == 0 {
		return "", fmt.Errorf("%w: run `%s`", errNotInstalled, installCommand(major))
	}
	if major == "" {
		return installed[0], nil
	}
	var others []string
	for _, bin := range installed {
		banner, err := exec.CommandContext(ctx, filepath.Join(bin, "postgres"), "--version").Output()
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		found := majorVersion.FindStringSubmatch(string(banner))
		switch {
		case err != nil || found == nil:
			others = append(others, "one in "+bin+" that does not run")
		case found[1] == major:
			return bin, nil
		case !slices.Contains(others, found[1]):
			others = append(others, found[1])
		}
	}
	return "", fmt.Errorf("the data is from PostgreSQL %s, but this machine has %s; run `%s`, or convert the data with pg_upgrade",
		major, strings.Join(others, " and "), installCommand(major))
}

func installCommand(major string) string {
	command, versioned := "sudo apt-get install postgresql", "sudo apt-get install postgresql-%s"
	if runtime.GOOS == "darwin" {
		command, versioned = "brew install postgresql@17", "brew install postgresql@%s"
	} else if _, err := exec.LookPath("dnf"); err == nil {
		command, versioned = "sudo dnf install postgresql-server", "sudo dnf install postgresql%s-server"
	}
	if major != "" {
		command = fmt.Sprintf(versioned, major)
	}
	if os.Geteuid() == 0 { // A container seldom has sudo.
		return strings.TrimPrefix(command, "sudo ")
	}
	return command
}
