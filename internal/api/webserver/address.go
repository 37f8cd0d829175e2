package webserver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"strconv"

	"covey/internal/model"
	"covey/internal/sys/safefile"
)

// address is where the server is reached, and what lets a browser in.
type address struct {
	Port  int    `json:"port"`
	Token string `json:"token"`
	// Origin is that of a tunnel, if any. It has a token of its own, which is withdrawn with it.
	Origin      string `json:"origin,omitempty"`
	OriginToken string `json:"origin_token,omitempty"`
}

func newAddress(port int) address { return address{Port: port, Token: rand.Text()} }

func isToken(s string) bool { return len(s) >= len(rand.Text()) }

// readAddress returns the zero address if the file has none that can be used.
func readAddress(path string) (a address) {
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &a) != nil || !isToken(a.Token) {
		return address{}
	}
	if !isToken(a.OriginToken) {
		return a.withOrigin("")
	}
	return a
}

func (a address) write(path string) error {
	data, err := json.Marshal(a)
	if err == nil {
		err = safefile.Replace(path, data, nil)
	}
	if err != nil {
		return fmt.Errorf("keep the web UI's address: %w", err)
	}
	return nil
}

// withOrigin gives the address another tunnel, or none.
func (a address) withOrigin(origin string) address {
	if origin == "" {
		a.OriginToken = ""
	} else if origin != a.Origin {
		a.OriginToken = rand.Text()
	}
	a.Origin = origin
	return a
}

// tunnelChange returns what a request makes of an address.
func tunnelChange(req model.WebRequest) (func(address) address, error) {
	switch {
	case req.Origin == nil:
		return func(a address) address { return a }, nil
	case *req.Origin == "":
		return func(a address) address { return a.withOrigin("") }, nil
	}
	o, err := parseOrigin(*req.Origin)
	return func(a address) address { return a.withOrigin(o.String()) }, err
}

func (a address) loopback() entrance {
	return entrance{origin: origin{"http", "127.0.0.1", strconv.Itoa(a.Port)}, token: a.Token}
}

// entrances has the tunnel's first, which lasts as long as admission.
func (a address) entrances(admission context.Context) []entrance {
	byNumber, byName := a.loopback(), a.loopback()
	byName.hostname = "localhost"
	o, err := parseOrigin(a.Origin)
	if err != nil {
		return []entrance{byNumber, byName}
	}
	tunnel := entrance{origin: o, token: a.OriginToken, admission: admission}
	if o == byNumber.origin || o == byName.origin { // as with SSH and the same port at both ends
		tunnel.token = a.Token
	}
	return []entrance{tunnel, byNumber, byName}
}
