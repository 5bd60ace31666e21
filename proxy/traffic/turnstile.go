package traffic

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"halfspan/guardian/protocol"
	"halfspan/workflows"
	"halfspan/workflows/limits"
)

// action keeps a token from another of the owner's forms from passing for this one.
const action = "halfspan"

// provider follows no redirect, which could carry the secret elsewhere.
var provider = &http.Client{
	Timeout:       limits.ChallengeVerify,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// CheckSecret fails if the site has a challenge that nobody could pass.
func CheckSecret(site *workflows.Site) error {
	if site.Traffic == nil || site.Traffic.Challenge == nil {
		return nil
	}
	_, err := secretOf(site.Traffic.Challenge)
	return err
}

func secretOf(challenge *workflows.Challenge) (string, error) {
	secret := strings.TrimSpace(os.Getenv(challenge.SecretEnv))
	if secret == "" {
		return "", fmt.Errorf("the challenge's secret is missing: set %s to the Turnstile widget's secret key", challenge.SecretEnv)
	}
	return secret, nil
}

// verify returns nil only if siteverify says that the token was earned on this site's challenge page.
func verify(ctx context.Context, site *workflows.Site, token string, address netip.Addr) error {
	challenge := site.Traffic.Challenge
	secret, err := secretOf(challenge)
	if err != nil {
		return err
	}
	form := url.Values{"secret": {secret}, "response": {token}, "remoteip": {address.String()}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, challenge.VerifyURL, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := provider.Do(request)
	if err != nil {
		return fmt.Errorf("the challenge's verify call failed: %w", err)
	}
	defer response.Body.Close()

	var answer struct {
		Success  bool     `json:"success"`
		Hostname string   `json:"hostname"`
		Action   string   `json:"action"`
		Errors   []string `json:"error-codes"`
	}
	err = json.NewDecoder(io.LimitReader(response.Body, limits.ChallengeAnswer)).Decode(&answer)
	switch {
	case slices.Contains(answer.Errors, "invalid-input-secret"):
		return fmt.Errorf("the challenge's provider rejects the secret: set %s to the Turnstile widget's secret key", challenge.SecretEnv)
	case err != nil || (response.StatusCode != http.StatusOK && response.StatusCode != http.StatusBadRequest):
		return fmt.Errorf("the challenge's verify call gave status %d and no verdict", response.StatusCode)
	case !answer.Success || response.StatusCode != http.StatusOK:
		return protocol.Refuse(protocol.ChallengeFailed, "The check was not passed, or has expired.")
	case !strings.EqualFold(answer.Hostname, site.Origin.Hostname()) || answer.Action != action:
		return protocol.Refuse(protocol.ChallengeFailed, "The check was passed on another page.")
	}
	return nil
}
