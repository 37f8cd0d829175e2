package config

import (
	"fmt"

	"covey/internal/model"
	"covey/internal/sys/jsonedit"
)

// carryRename has projects follow the renaming of an agent, and adds to saved what came of that.
func (e Editor) carryRename(referrers []referrer, from, to string, saved *Saved) {
	for _, r := range referrers {
		carried, err := e.renameIn(r, from, to)
		if err == nil {
			saved.Carried = append(saved.Carried, carried)
			continue
		}
		for _, place := range r.places {
			place.Obstacle = model.AsError(err).Message
			saved.LeftBehind = append(saved.LeftBehind, place)
		}
	}
}

func (e Editor) renameIn(r referrer, from, to string) (Saved, error) {
	if obstacle := r.places[0].Obstacle; obstacle != "" {
		return Saved{}, model.Invalid("%s", obstacle)
	}
	if r.settings.defines(to) {
		return Saved{}, model.Invalid("its project has an agent named %q of its own", to)
	}
	d, err := openDraft(r.settings, &r.settings.projectFile, from)
	if err != nil {
		return Saved{}, err
	}
	d.rename(to)
	e.Dir = r.dir
	return e.save(d, fmt.Sprintf("renamed agent %s to %s", from, to))
}

// rename gives the agent another name, in its entry and wherever the file refers to it.
func (d *draft) rename(to string) {
	root := d.document.Root()
	root.Get(agentsKey).Rename(d.agent, to)
	var names []jsonedit.Node
	for _, holder := range append(root.Get(agentsKey).Children(), root) {
		names = append(names, holder.Get("fallback"))
		names = append(names, holder.Get("recursion").Get("allowed_agents").Children()...)
	}
	for _, workflow := range root.Get("workflows").Children() {
		for _, step := range workflow.Get("steps").Children() {
			names = append(names, step.Get("agent"))
		}
	}
	for _, name := range names {
		if sameName(name.Text(), d.agent) {
			name.Replace(to)
		}
	}
	d.agent = to
}
