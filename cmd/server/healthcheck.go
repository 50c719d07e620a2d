package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// healthcheck asks the server that the same settings started for /healthz. An address with no host, or an unspecified
// one, dials this machine.
func healthcheck(ctx context.Context, s *settings) error {
	target := url.URL{Scheme: "http", Host: s.addr, Path: "/healthz"}
	if s.tls != nil {
		target.Scheme = "https"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return err
	}
	// The certificate names the service, not this address, and the probe neither sends nor trusts anything secret.
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}
	response, err := (&http.Client{Transport: transport, Timeout: 3 * time.Second}).Do(request)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s", &target, response.Status)
	}
	_ = response.Body.Close()
	return err
}
