package browser

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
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
	names = append(names, "chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge", "msedge")
	for _, name := range append(names, usualPlaces()...) {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%w: run `%s`, or set %s to a browser's path", ErrNotInstalled, installCommand(), executableVariable)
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
	return "sudo apt-get install chromium-headless-shell chromium"
}

var disabledFeatures = []string{
	// These load or restore pages without a request that could be held.
	"BackForwardCache", "Prerender2", "SpeculationRulesPrefetchFuture",
	// These delay input, or the tasks after it, until a frame is drawn.
	"PaintHolding", "DeferRendererTasksAfterInput",
	// These make a process, or a frame's host, that one small page does not need.
	"SpareRendererForSitePerProcess", "RenderDocument", "AudioServiceOutOfProcess",
	// These call out, or rewrite the address that was asked for.
	"Translate", "MediaRouter", "OptimizationHints", "AutofillServerCommunication", "HttpsUpgrades",
}

func flags(options Options, profile string) []string {
	flags := []string{
		"--remote-debugging-pipe", "--user-data-dir=" + profile, "--no-startup-window",
		"--no-first-run", "--no-default-browser-check", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--disable-quic", "--disable-extensions", "--disable-default-apps", "--disable-breakpad",
		"--disable-component-extensions-with-background-pages", "--no-pings", "--mute-audio", "--disable-dev-shm-usage",
		"--password-store=basic", "--use-mock-keychain",
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",
		"--allow-pre-commit-input", "--disable-hang-monitor",
		"--disable-features=" + strings.Join(disabledFeatures, ","),
		"--enable-features=NetworkServiceInProcess2",
	}
	if !options.Headed {
		flags = append(flags, "--headless", "--window-size=1280,800", "--hide-scrollbars",
			"--disable-gpu", "--disable-software-rasterizer", "--in-process-gpu",
			// With no GPU process, nothing is forked from this zygote.
			"--no-unsandboxed-zygote")
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // The sandbox refuses to run as root.
	}
	return flags
}
