package bank

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
)

var csrfInput = regexp.MustCompile(`name="csrf" value="(\w+)"`)

// SignIn fills in the sign-in form at origin as the first customer, and returns the client that holds the login.
func SignIn(ctx context.Context, origin string) (*http.Client, error) {
	jar, _ := cookiejar.New(nil) // It has no error to give.
	client := &http.Client{Jar: jar}
	load := func(method string, form url.Values) ([]byte, error) {
		request, err := http.NewRequestWithContext(ctx, method, origin+"/login", strings.NewReader(form.Encode()))
		if err != nil {
			return nil, err
		}
		if form != nil {
			request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		}
		response, err := client.Do(request)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return nil, fmt.Errorf("signing in at the bank gave %s", response.Status)
		}
		return io.ReadAll(response.Body)
	}
	page, err := load(http.MethodGet, nil)
	if err != nil {
		return nil, err
	}
	csrf := csrfInput.FindSubmatch(page)
	if csrf == nil {
		return nil, errors.New("the bank's sign-in page has no form")
	}
	_, err = load(http.MethodPost, url.Values{"csrf": {string(csrf[1])}, "user": {User}, "password": {Password}})
	return client, err
}
