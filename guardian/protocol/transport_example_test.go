package protocol_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"halfspan/guardian/protocol"
)

// The agent asks for more than it may pay, and chooses to accept what it is offered.
func ExampleTransport() {
	site := newStandIn()
	defer site.Close()
	client := &http.Client{Transport: &protocol.Transport{Origin: site.URL, Credential: credential, Delegation: "l_example"}}
	pay := func(intent protocol.Intent) (*http.Response, error) {
		ctx := protocol.WithIntent(context.Background(), intent)
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, site.URL+"/payments", strings.NewReader("amount=900"))
		if err != nil {
			return nil, err
		}
		return client.Do(request)
	}

	response, err := pay(protocol.Intent{Goal: "Pay the rent"})
	if refused, ok := errors.AsType[*protocol.RulingError](err); ok && refused.Decision == protocol.NarrowerOffered {
		fmt.Println("offered", string(refused.Next.Inputs["amount"]))
		response, err = pay(protocol.Intent{Goal: "Pay the rent", Offer: refused.Next.Offer})
	}
	if err != nil {
		fmt.Println(err)
		return
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	fmt.Println(string(answer), err)

	// Output:
	// offered "500"
	// received amount=500 <nil>
}
