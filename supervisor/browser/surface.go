package browser

import (
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/target"
)

// Nobody watches a headless page, so it is laid out for a whole viewport and drawn only in a
// corner. The page sees no difference, and a screenshot draws the rest.
const (
	viewportWidth, viewportHeight = 1280, 800
	drawnCorner                   = 200 // Full Chromium takes its toolbar from this, and cannot draw an empty page.
)

func (b *Browser) blankPage(in cdp.BrowserContextID) target.CreateTargetParams {
	params := target.CreateTargetParams{URL: "about:blank", BrowserContextID: in}
	if !b.headed {
		params.NewWindow, params.Width, params.Height = new(true), drawnCorner, drawnCorner
	}
	return params
}

func (b *Browser) spreadViewport(page session) {
	if !b.headed {
		post(page, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{
			Width: viewportWidth, Height: viewportHeight, ScreenWidth: viewportWidth, ScreenHeight: viewportHeight, DontSetVisibleSize: new(true),
		})
	}
}
