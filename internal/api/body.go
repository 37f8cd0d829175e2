package api

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/danielgtaylor/huma/v2"
)

// maxBodyTokens bounds the keys, values and brackets of a request. Validation takes hundreds of bytes for each that is wrong.
const maxBodyTokens = 50_000

var boundedJSON = huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: unmarshalBounded}

func unmarshalBounded(body []byte, into any) error {
	if len(body) > maxBodyTokens && hasTooManyTokens(body) {
		return fmt.Errorf("it holds more than %d keys, values and brackets, so split it over several requests", maxBodyTokens)
	}
	return json.Unmarshal(body, into)
}

func hasTooManyTokens(body []byte) bool {
	tokens := json.NewDecoder(bytes.NewReader(body))
	tokens.UseNumber() // a number out of range must not end the count
	for range maxBodyTokens + 1 {
		if _, err := tokens.Token(); err != nil {
			return false
		}
	}
	return true
}
