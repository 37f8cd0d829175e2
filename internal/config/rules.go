package config

import (
	"encoding/json"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/policy/rule"
)

const rulesKey = "rules"

// rulesSpec adds to the rules of earlier layers, so that no project can take a denial away.
func rulesSpec() spec[[]model.Rule] {
	list := orEmpty(listOf(ruleSpec()))
	return spec[[]model.Rule]{list.schema, func(v value, into *[]model.Rule) error {
		var added []model.Rule
		err := list.decode(v, &added)
		*into = slices.Concat(*into, added)
		return err
	}}
}

func ruleSpec() spec[model.Rule] {
	sp := object(
		field("tool", "The kind of tool that it is for.", oneOf(model.ToolKinds...),
			func(r *model.Rule) *model.ToolKind { return &r.Tool }),
		field("match", "A pattern for the command, for the path, or for the name of another tool.", str[string](),
			func(r *model.Rule) *string { return &r.Match }),
		field("decision", "A denial beats an allowance.", oneOf(model.PolicyAllow, model.PolicyDeny),
			func(r *model.Rule) *model.Policy { return &r.Decision }),
		field("message", "What a denial tells the model.", str[string](),
			func(r *model.Rule) *string { return &r.Message }),
		field("watched", "Whether it holds for watched sessions too, and not only for workers.", boolean(),
			func(r *model.Rule) *bool { return &r.Watched }),
	)
	sp.schema.Required = []string{"tool", "match", "decision"}
	return sp.afterDecode(func(v value, r *model.Rule) error {
		if r.Tool == "" || r.Decision == "" {
			return v.invalid("a rule needs a tool, a match and a decision").
				WithFix(`Write it as { "tool": "shell", "match": "go test *", "decision": "allow" }.`)
		}
		if problem := rule.Check(*r); problem != nil {
			return v.invalid("%s", problem.Message).WithFix("%s", problem.Fix)
		}
		r.Source = v.src.Path
		if r.Decision == model.PolicyAllow && v.src.layer.isProject() {
			r.Ignored = !v.src.requireTrust(v.position(), "the rule "+r.String(), grantsPermission)
		}
		return nil
	})
}

// ChangeRule adds a rule to the user's settings, removes one, or puts one in another's place.
func (e Editor) ChangeRule(edit model.RuleEdit) (Saved, error) {
	if edit.Add != nil {
		if problem := rule.Check(*edit.Add); problem != nil {
			return Saved{}, problem
		}
	}
	s, err := e.Loader.Load(e.Env, "")
	if err != nil {
		return Saved{}, err
	}
	d, err := openDraft(s, &s.userFile, "")
	if err != nil {
		return Saved{}, err
	}
	list := d.document.Root().Get(rulesKey)
	if !list.Exists() {
		list = d.document.Root().Set(rulesKey, []model.Rule{})
	}

	i := len(s.Rules)
	var changes []string
	if edit.Remove != nil {
		i = slices.Index(s.Rules, *edit.Remove)
		if i < 0 {
			return Saved{}, model.Conflict("%s has no rule %s, or it has changed meanwhile", d.file.Path, edit.Remove).
				WithFix("Load the rules again. Change a project's in its own file.")
		}
		changes = append(changes, "removed the rule "+describeRule(*edit.Remove))
	}
	if edit.Add != nil {
		changes = append(changes, "added the rule "+describeRule(*edit.Add))
	}
	switch {
	case edit.Add == nil:
		list.Remove(i)
	case edit.Remove == nil:
		list.Insert(i, asWritten(*edit.Add))
	default:
		list.Children()[i].Update(asWritten(*edit.Add))
	}
	e.Dir = ""
	return e.save(d, strings.Join(changes, " and "))
}

// asWritten leaves out what a rule gets from its place.
func asWritten(r model.Rule) model.Rule {
	r.Source, r.Tree, r.Ignored = "", "", false
	return r
}

func describeRule(r model.Rule) string {
	encoded, _ := json.Marshal(asWritten(r)) // strings always encode
	return string(encoded)
}
