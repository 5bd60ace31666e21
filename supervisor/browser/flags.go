package browser

import (
	"os"
	"strings"
)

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
