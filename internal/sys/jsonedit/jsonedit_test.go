package jsonedit_test

import (
	"testing"

	"covey/internal/sys/jsonedit"
)

func TestAKeyIsAddedInTheFilesStyleAndDeletedWithoutATrace(t *testing.T) {
	for original, want := range map[string]string{
		"{}\n":                        "{\n  \"k\": [\n    \"<v>\"\n  ]\n}\n",
		`{"a":1}`:                     `{"a":1,"k":["<v>"]}`,
		"{\n\t// why\n\t\"a\": 1,\n}": "{\n\t// why\n\t\"a\": 1,\n\t\"k\": [\n\t\t\"<v>\"\n\t],\n}",
	} {
		doc, err := jsonedit.Parse([]byte(original))
		if err != nil {
			t.Fatal(err)
		}
		doc.Root().Add("k", []string{}).Append("<v>")
		if got := string(doc.Bytes()); got != want {
			t.Errorf("%q became %q, want %q", original, got, want)
		}
		doc.Root().DeleteFunc(jsonedit.Node.IsList)
		if got := string(doc.Bytes()); got != original {
			t.Errorf("%q came back as %q", original, got)
		}
	}
}
