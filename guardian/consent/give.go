package consent

import (
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"halfspan/guardian/protocol"
)

// These read only this package's own template, in which all outside text is escaped.
var (
	csrfField = regexp.MustCompile(`name="csrf" value="([^"]+)"`)
	markup    = regexp.MustCompile(`(?s)<head>.*</head>|<[^>]*>`)
)

// Give opens a consent link and presses Allow, as the person whose cookies client holds. It returns
// the text that they were shown. It is for demonstrations and tests: real consent takes a person.
func Give(ctx context.Context, client *http.Client, link string) (pageText string, err error) {
	address, err := url.Parse(link)
	if err != nil || !address.Query().Has("request") {
		return "", errors.New("that is not a consent link")
	}
	page, err := visit(ctx, client, http.MethodGet, link, nil)
	if err != nil {
		return "", err
	}
	var lines []string
	for line := range strings.Lines(html.UnescapeString(markup.ReplaceAllString(page, ""))) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	pageText = strings.Join(lines, "\n")
	csrf := csrfField.FindStringSubmatch(page)
	if csrf == nil {
		return pageText, protocol.Refuse(protocol.SubjectUnknown, "The consent page asks the person to sign in first.")
	}
	_, err = visit(ctx, client, http.MethodPost, link, url.Values{"request": address.Query()["request"], "csrf": {html.UnescapeString(csrf[1])}})
	return pageText, err
}

func visit(ctx context.Context, client *http.Client, method, link string, form url.Values) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, link, strings.NewReader(form.Encode()))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if code := response.Header.Get(protocol.RefusalHeader); code != "" {
		cause, _ := url.QueryUnescape(response.Header.Get(protocol.CauseHeader))
		return "", protocol.Refuse(protocol.Code(code), "%s", cause)
	} else if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the consent page answered with status %d", response.StatusCode)
	}
	page, err := io.ReadAll(response.Body)
	return string(page), err
}
