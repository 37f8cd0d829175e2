package config

import (
	"bytes"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/sys/jsonedit"
	"covey/internal/sys/safefile"
	"covey/internal/text"
)

// Saved describes an edit. It is zero if there was nothing to write.
type Saved struct {
	Path, Hash, Summary string
	// Trusted says that a project's file was trusted before, or is new and all the user's.
	Trusted bool
	// Carried are the edits of other files that a rename has made.
	Carried []Saved
	model.Leftovers
}

// draft is an edit of a file, until it is saved: of one agent's entry, or else of the rules.
type draft struct {
	before   *Settings
	file     *settingsFile
	agent    string
	original []byte
	document *jsonedit.Document
	// assignments are what the edit sets, and changes describes it for the audit log.
	assignments []assignment
	changes     []string
}

func openDraft(s *Settings, file *settingsFile, agent string) (*draft, error) {
	if file.Path == "" {
		return nil, model.Invalid("HOME is not set, so you have no settings file").WithFix("Set HOME or XDG_CONFIG_HOME.")
	}
	d := &draft{before: s, file: file, agent: agent}
	var err error
	d.original, err = file.reread()
	if err != nil {
		return nil, err
	}
	if d.isNewInProject() && (safefile.IsLink(file.Path) || safefile.IsLink(filepath.Dir(file.Path))) {
		return nil, model.Invalid("%s lies behind a link, and a project's link may lead anywhere", file.Path).WithFix("Create the file yourself.")
	}
	// The loader also takes a file that ends within a comment, or holds only comments.
	for _, ending := range []string{"", "\n", "\n{}\n"} {
		d.document, err = jsonedit.Parse(append(slices.Clip(d.original), ending...))
		if err == nil {
			return d, nil
		}
	}
	return nil, model.Invalid("cannot edit %s: %v", file.Path, err).WithFix("Save the file as UTF-8.")
}

func (d *draft) inProject() bool { return d.file == &d.before.projectFile }

func (d *draft) isNewInProject() bool { return d.inProject() && d.file.Hash == absentVersion }

// reread returns the file's content, unless that has changed since it was loaded.
func (f *settingsFile) reread() ([]byte, error) {
	data, err := safefile.Read(f.Path, maxFileSize)
	stillAbsent := isAbsent(err) && f.Hash == absentVersion
	unchanged := err == nil && hashOf(data) == f.Hash
	if stillAbsent || unchanged {
		return data, nil
	}
	return nil, conflictError(f.Path)
}

func conflictError(path string) error {
	return model.Conflict("%s has changed meanwhile, and is left alone", path).WithFix("Load it again, and repeat the edit.")
}

func (d *draft) agents() jsonedit.Node { return objectAt(d.document.Root(), agentsKey) }

func (d *draft) entry() jsonedit.Node { return objectAt(d.agents(), d.agent) }

// objectAt returns the object that a key holds, after making it one if need be.
func objectAt(parent jsonedit.Node, key string) jsonedit.Node {
	if node := parent.Get(key); node.IsObject() {
		return node
	}
	return parent.Set(key, struct{}{})
}

// merge applies changes as a JSON merge patch (RFC 7386), and leaves no empty object behind.
func (d *draft) merge(object jsonedit.Node, prefix string, changes map[string]any) {
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		switch value := changes[key].(type) {
		case nil:
			if object.Get(key).Exists() {
				object.Delete(key)
				d.changes = append(d.changes, prefix+key+" removed")
			}
		case map[string]any:
			d.merge(objectAt(object, key), prefix+key+".", value)
			if object.Get(key).IsEmpty() {
				object.Delete(key)
			}
		default:
			object.Set(key, value)
			encoded, _ := json.Marshal(value) // it came from JSON
			d.assignments = append(d.assignments, assignment{prefix + key, value})
			d.changes = append(d.changes, prefix+key+" = "+text.Line(string(encoded), 80))
		}
	}
}

// staysTrusted reports whether the draft is of a project's file that is trusted, or new and all the user's.
func (d *draft) staysTrusted() bool { return d.inProject() && d.file.Trusted || d.isNewInProject() }

// preview returns the settings as they would be with the draft.
func (e Editor) preview(d *draft) (*Settings, error) {
	content := d.document.Bytes()
	if len(content) > maxFileSize {
		return nil, model.Invalid("%s would be larger than 1 MB", d.file.Path).WithFix("Shorten the prompt, or have it name a file.")
	}
	loader := e.Loader
	loader.drafts = map[string][]byte{d.file.Path: content}
	if d.staysTrusted() {
		loader.Trusted = map[string]string{}
		maps.Copy(loader.Trusted, e.Loader.Trusted)
		loader.Trusted[d.file.Path] = hashOf(content)
	}
	after, err := loader.Load(e.Env, e.Dir)
	if err != nil {
		return nil, d.explain(model.AsError(err))
	}
	return after, nil
}

// save writes the draft, if the settings load with it and all that it sets applies.
func (e Editor) save(d *draft, summary string) (Saved, error) {
	after, err := e.preview(d)
	if err == nil {
		err = e.checkEffect(d, after)
	}
	content := d.document.Bytes()
	if err != nil || bytes.Equal(content, d.original) {
		return Saved{}, err
	}
	if len(d.changes) > 0 {
		summary += " (" + strings.Join(d.changes, ", ") + ")"
	}
	saved := Saved{Path: d.file.Path, Hash: hashOf(content), Summary: summary, Trusted: d.staysTrusted()}

	var conflict error
	err = safefile.Replace(saved.Path, content, func() error {
		_, conflict = d.file.reread()
		return conflict
	})
	switch {
	case conflict != nil:
		return Saved{}, conflict
	case err != nil:
		return Saved{}, model.Invalid("cannot write %s: %v", saved.Path, err).WithFix("Make it and its folder writable.")
	}
	return saved, nil
}

func (d *draft) entryKey() string { return agentsKey + "." + d.agent }

// explain rewrites the loader's error for the web UI's form, which has fields and no line numbers.
func (d *draft) explain(problem *model.Error) error {
	field, inEntry := strings.CutPrefix(problem.Field, d.entryKey()+".")
	position, inFile := strings.CutPrefix(problem.Message, d.file.Path+":")
	if key, ofGuard := strings.CutPrefix(problem.Field, guardKey+"."); ofGuard { // the file was sound before the edit
		field, inEntry = key, true
	}
	if !inEntry || !inFile {
		return model.Invalid("the edit would break other settings: %s", problem.Message).WithFix("Change those first.")
	}
	_, cause, _ := strings.Cut(position, ": ")
	return model.Invalid("%s", strings.Replace(cause, problem.Field, field, 1)).WithFix("%s", problem.Fix).At(field)
}
