package peer

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// A Message is what the sides that speak JSON over HTTP echo.
type Message struct {
	Number int    `json:"number"`
	Name   string `json:"name"`
}

// DialJSON returns the one client of all those sides, so that only their servers differ.
func DialJSON(path string) func(addr string) (Client, error) {
	return func(addr string) (Client, error) {
		transport := &http.Transport{MaxIdleConnsPerHost: 2 * inFlight, DisableCompression: true}
		return jsonClient{&http.Client{Transport: transport}, "http://" + addr + path}, nil
	}
}

type jsonClient struct {
	http *http.Client
	url  string
}

func (c jsonClient) Echo(ctx context.Context, text string) (string, error) {
	body, err := json.Marshal(Message{1, text})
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
	var answer Message
	err = json.Unmarshal(body, &answer)
	return answer.Name, err
}

func (c jsonClient) Close() error {
	c.http.CloseIdleConnections()
	return nil
}
