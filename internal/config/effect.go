package config

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"covey/internal/model"
)

// assignment is a value for a key in an agent's entry, such as limits.timeout.
type assignment struct {
	key   string
	value any
}

// null is written to a file, where a nil would remove the key.
var null = json.RawMessage("null")

// patch returns the assignment as nested objects.
func (a assignment) patch() map[string]any {
	if outer, inner, isNested := strings.Cut(a.key, "."); isNested {
		return map[string]any{outer: assignment{inner, a.value}.patch()}
	}
	return map[string]any{a.key: a.value}
}

// holds reports whether an agent is as an assignment would make it.
func (e Editor) holds(a assignment, agent model.Agent, in *Settings) bool {
	content, _ := json.Marshal(a.patch()) // it came from JSON
	entry, err := parse(&source{layer: layer{harnesses: e.Loader.Harnesses, added: in.Harnesses}, content: string(content)})
	assigned := agent
	return err == nil && agentSpec().decode(entry, &assigned) == nil && reflect.DeepEqual(assigned, agent)
}

// clearKeys leaves keys of the draft's agent unset: by removing them or, where an earlier layer would show through, with null.
func (e Editor) clearKeys(d *draft, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	for _, key := range keys {
		d.merge(d.entry(), "", assignment{key, nil}.patch())
	}
	after, err := e.preview(d)
	if err != nil {
		return err
	}
	agent, err := after.Agent(d.agent)
	for _, key := range keys {
		if cleared := (assignment{key, null}); !e.holds(cleared, agent, after) {
			d.merge(d.entry(), "", cleared.patch())
		}
	}
	return err
}

// checkEffect refuses an edit of an agent unless all that it sets holds afterwards.
func (e Editor) checkEffect(d *draft, after *Settings) error {
	if d.agent == "" || len(d.assignments) == 0 {
		return nil
	}
	if err := d.checkNewReferences(after); err != nil {
		return err
	}
	agent, err := after.Agent(d.agent)
	if err != nil {
		return err
	}
	for _, a := range d.assignments {
		switch {
		case e.holds(a, agent, after):
		case d.inProject() && !after.projectFile.Trusted:
			return model.Refused("this %s would be ignored, because %s is not trusted", a.key, d.file.Path).
				WithFix(`Read the file, run "covey trust" in the project, and repeat the edit.`).At(a.key)
		default:
			return model.Invalid("this %s would have no effect, because %s sets another", a.key, agent.Source).
				WithFix("Change it there.").At(a.key)
		}
	}
	return nil
}

// checkNewReferences refuses an unknown agent, unless the file named it before. So an edit never makes the user's file depend on a project.
func (d *draft) checkNewReferences(after *Settings) error {
	file := &after.userFile
	if d.inProject() {
		file = &after.projectFile
	}
	i := slices.IndexFunc(file.references, func(ref reference) bool {
		return ref.holder == d.agent && file.lacks(ref.name) && !d.file.lacks(ref.name)
	})
	if i < 0 {
		return nil
	}
	ref := file.references[i]
	if d.before.defines(ref.name) && d.before.fileOf(ref.name) != d.file {
		return d.explain(ref.at.invalid("%s is this project's agent, and %s is for every project", ref.name, d.agent).
			WithFix("Choose an agent that is built in or yours."))
	}
	return d.explain(ref.unknown().WithFix("%s", suggest(ref.name, after.agentNames())))
}
