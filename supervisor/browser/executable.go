package browser

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

const executableVariable = "HALFSPAN_BROWSER"

// Executable prefers the headless shell, which starts in a third of the time and memory.
func Executable(headed bool) (string, error) {
	if chosen := os.Getenv(executableVariable); chosen != "" {
		path, err := exec.LookPath(chosen)
		if err != nil {
			return "", fmt.Errorf("%w at %s=%s: correct or unset it", ErrNotInstalled, executableVariable, chosen)
		}
		return path, nil
	}
	var names []string
	if !headed {
		names = []string{"chromium-headless-shell", "chrome-headless-shell", "headless-shell", "headless_shell"}
	}
	// Chrome goes first because Ubuntu's chromium launches a snap, which cannot use a private profile folder.
	names = append(names, "google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "chrome", "microsoft-edge", "msedge")
	for _, name := range append(names, usualPlaces()...) {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%w: run `%s`, or set %s", ErrNotInstalled, installCommand(), executableVariable)
}

// CheckDisplay says why no window can be shown, if none can.
func CheckDisplay() error {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" || os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != "" {
		return nil
	}
	return errors.New("there is no display for the browser's window (DISPLAY and WAYLAND_DISPLAY are unset): run this on a desktop, or over ssh -X")
}

func usualPlaces() (paths []string) {
	switch runtime.GOOS {
	case "darwin":
		for _, folder := range []string{"/Applications", filepath.Join(os.Getenv("HOME"), "Applications")} {
			for _, name := range []string{"Chromium", "Google Chrome", "Microsoft Edge"} {
				paths = append(paths, filepath.Join(folder, name+".app", "Contents", "MacOS", name))
			}
		}
	case "windows":
		for _, program := range []string{`Chromium\Application\chrome.exe`, `Google\Chrome\Application\chrome.exe`, `Microsoft\Edge\Application\msedge.exe`} {
			for _, folder := range []string{"ProgramFiles", "ProgramFiles(x86)", "LocalAppData"} {
				paths = append(paths, filepath.Join(os.Getenv(folder), program))
			}
		}
	}
	return paths
}

func installCommand() string {
	switch runtime.GOOS {
	case "darwin":
		return "brew install --cask google-chrome"
	case "windows":
		return "winget install Google.Chrome"
	}
	command := "apt-get install chromium"
	if _, err := exec.LookPath("dnf"); err == nil {
		command = "dnf install chromium"
	}
	if os.Geteuid() == 0 { // A container seldom has sudo.
		return command
	}
	return "sudo " + command
}
