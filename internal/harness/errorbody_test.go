package harness

import "testing"

func TestAnErrorBodyIsShownAsItsMessage(t *testing.T) {
	for said, want := range map[string]string{
		`{"error":{"message":"No such tool.","type":"invalid_request_error","param":null}}`:   "No such tool.",
		"{\n  \"detail\": \"Unsupported model\"\n}":                                           "Unsupported model",
		`unexpected status 400 Bad Request: {"error":"too long"}, url: http://host/responses`: "unexpected status 400 Bad Request: too long, url: http://host/responses",
		`API Error: 529 {"type":"error","error":{"type":"overloaded","message":"Busy"}}`:      "API Error: 529 Busy",
		`{"error":{"message":"upstream: {\"error\":{\"message\":\"No credit\"}}"}}`:           "upstream: No credit",
		`{"statusCode":400,"error":"Bad Request","message":"No model"}`:                       "No model",
		`{"code":7}`:                 `{"code":7}`,
		`{"error":{"message":"cut o`: `{"error":{"message":"cut o`,
		"expected { after if":        "expected { after if",
	} {
		if got := ErrorMessage(said); got != want {
			t.Errorf("%s gives %q, want %q", said, got, want)
		}
	}
}
