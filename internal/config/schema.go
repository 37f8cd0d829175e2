package config

import "encoding/json"

// schema is the part of JSON Schema that settings need.
type schema struct {
	Dialect     string `json:"$schema,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	// Type is the name of one, or a list of several.
	Type any `json:"type"`

	Enum    []any    `json:"enum,omitempty"`
	Pattern string   `json:"pattern,omitempty"`
	Minimum *float64 `json:"minimum,omitempty"`
	Maximum *float64 `json:"maximum,omitempty"`

	Items    *schema `json:"items,omitempty"`
	MinItems int     `json:"minItems,omitempty"`

	Properties map[string]schema `json:"properties,omitempty"`
	Required   []string          `json:"required,omitempty"`
	// AdditionalProperties is false, or the schema of the keys that Properties leaves out.
	AdditionalProperties any `json:"additionalProperties,omitempty"`

	// These two stop editors from marking what covey accepts.
	AllowComments       bool `json:"allowComments,omitempty"`
	AllowTrailingCommas bool `json:"allowTrailingCommas,omitempty"`
}

// Schema returns the JSON Schema of covey.json.
func Schema() []byte {
	root := settingsSpec().schema
	root.Dialect = "http://json-schema.org/draft-07/schema#"
	root.Title = "covey settings"
	root.AllowComments = true
	root.AllowTrailingCommas = true
	data, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		panic(err) // a schema holds nothing that JSON cannot
	}
	return append(data, '\n')
}
