// The one client of all the sides that speak JSON over HTTP, so that only their servers differ.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/odu-ci/odu/bench/surface/peer"
)

func main() { peer.Main(nil, dial) }

func dial(addr string) (peer.Client, error) {
	transport := &http.Transport{MaxIdleConnsPerHost: 128, DisableCompression: true}
	return client{&http.Client{Transport: transport}, "http://" + addr + peer.EchoPath}, nil
}

type client struct {
	http *http.Client
	url  string
}

func (c client) Echo(ctx context.Context, text string) (string, error) {
	body, err := json.Marshal(peer.Message{Number: 1, Name: text})
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	if err != nil {
		return "", err
	}
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", response.Status, body)
	}
	var answer peer.Message
	err = json.Unmarshal(body, &answer)
	return answer.Name, err
}

func (c client) Close() error {
	c.http.CloseIdleConnections()
	return nil
}
