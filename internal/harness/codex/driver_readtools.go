package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"covey/internal/harness"
	"covey/internal/model"
)

// Codex reads files only through its shell, so a worker without one gets these
// tools. Each is a fixed command that Codex runs in its sandbox, with no shell.

const (
	toolRequest = "item/tool/call"

	readTool   = "read_file"
	listTool   = "list_files"
	searchTool = "search_files"

	readLines  = 2000
	readBytes  = 64 << 10
	readMillis = 30_000
	// largestFile bounds the memory of sed, which holds a whole line.
	largestFile = 64 << 20
	// timedOut is the exit status of a command that Codex has ended.
	timedOut = 124
)

func readToolSpecs() []fields {
	described := func(kind, description string) fields { return fields{"type": kind, "description": description} }
	spec := func(name, description string, properties fields, required ...string) fields {
		schema := fields{"type": "object", "properties": properties, "required": append([]string{}, required...)}
		return fields{"type": "function", "name": name, "description": description, "inputSchema": schema}
	}
	path, glob := described("string", "A file or folder. The default is the working directory."), described("string", "Keeps only the files that match, such as *.go.")
	return []fields{
		spec(readTool, fmt.Sprintf("Reads up to %d lines of a text file.", readLines),
			fields{"path": described("string", "The file."), "line": described("integer", "The first line to read, from 1.")}, "path"),
		spec(listTool, "Lists files at any depth, less those that are hidden or that git ignores.", fields{"path": path, "glob": glob}),
		spec(searchTool, "Finds the lines of files that match a pattern.",
			fields{"pattern": described("string", "A regular expression, as for ripgrep."), "path": path, "glob": glob}, "pattern"),
	}
}

// readCall is the model's call of a read tool.
type readCall struct {
	request json.RawMessage
	// target is the path with its links followed. It is absolute only if it is outside the worker's folder.
	target string

	Tool, TurnID string
	Arguments    struct {
		Path, Glob, Pattern string
		Line                int
	}
}

func (c readCall) leavesFolder() bool { return filepath.IsAbs(c.target) }

// ask is for a call that leaves the worker's folder, dir.
func (c readCall) ask(dir string) model.Ask {
	return model.Ask{
		ID: askID(c.TurnID, c.request), Kind: model.AskPermission, Tool: c.Tool,
		Summary: harness.Label(c.target), Detail: "Read " + c.target + ", which is outside the worker's folder",
		Input: harness.FileInput(model.ToolRead, dir, c.target),
	}
}

// command keeps every argument from being taken for a flag. Codex brings its own rg, which follows no link in a folder.
func (c readCall) command() ([]string, error) {
	in, rg := c.Arguments, []string{"rg", "--no-config"}
	if in.Glob != "" {
		rg = append(rg, "--glob="+in.Glob)
	}
	switch c.Tool {
	case readTool:
		first := min(max(1, in.Line), largestFile)
		return []string{"sed", "-n", fmt.Sprintf("%d,%dp", first, first+readLines-1), c.target}, nil
	case listTool:
		return append(rg, "--files", c.target), nil
	case searchTool:
		return append(rg, "--line-number", "--max-columns=500", "--regexp="+in.Pattern, c.target), nil
	}
	return nil, fmt.Errorf("covey has no tool %q", c.Tool)
}

// fileReader carries out a worker's calls of the read tools.
type fileReader struct {
	client *rpcClient
	dir    string
	// underProfile leaves the sandbox to the user's own profile, so that its denials stand.
	underProfile bool
	serving      sync.WaitGroup
}

// parse returns, even with an error, a call that can be answered.
func (r *fileReader) parse(request rpcMessage) (call readCall, err error) {
	call.request = request.ID
	if err := json.Unmarshal(request.Params, &call); err != nil {
		return call, fmt.Errorf("read the arguments: %w", err)
	}
	dir, err := filepath.EvalSymlinks(r.dir)
	if err != nil {
		return call, err
	}
	path := call.Arguments.Path
	if !filepath.IsAbs(path) {
		path = dir + "/" + path // Join would undo a ".." before the link ahead of it is followed
	}
	call.target, err = filepath.EvalSymlinks(path)
	if err != nil {
		return call, err
	}
	switch file, err := os.Stat(call.target); {
	case err != nil:
		return call, err
	case !file.Mode().IsRegular() && !file.IsDir():
		return call, fmt.Errorf("%s is neither a file nor a folder", call.Arguments.Path)
	case call.Tool == readTool && file.Size() > largestFile:
		return call, fmt.Errorf("%s has over %d MiB, so use %s", call.Arguments.Path, largestFile>>20, searchTool)
	}
	if below, _ := filepath.Rel(dir, call.target); below == "." {
		call.target = below
	} else if filepath.IsLocal(below) {
		call.target = "./" + below
	}
	return call, nil
}

// serve answers a call in the background, with the refusal if there is one.
func (r *fileReader) serve(ctx context.Context, call readCall, refusal error) {
	r.serving.Go(func() {
		output, err := "", refusal
		if err == nil {
			err = harness.Contain(func() (err error) {
				output, err = r.run(ctx, call)
				return err
			})
		}
		if err != nil {
			output = err.Error()
		}
		result := fields{"success": err == nil, "contentItems": []fields{{"type": "inputText", "text": output}}}
		_ = r.client.reply(ctx, call.request, result) // fails only if the server is gone, which its output shows
	})
}

// wait returns once the server is gone, or every call has its answer.
func (r *fileReader) wait() { r.serving.Wait() }

func (r *fileReader) run(ctx context.Context, call readCall) (string, error) {
	command, err := call.command()
	if err != nil {
		return "", err
	}
	params := fields{"command": command, "cwd": r.dir, "outputBytesCap": readBytes, "timeoutMs": readMillis}
	if !r.underProfile {
		// The default is not the thread's. A sandbox that may write makes a .git and more in each folder that it may write to.
		params["sandboxPolicy"] = fields{"type": "readOnly"}
	}
	var ran outcome
	if err := r.client.call(ctx, "command/exec", params, &ran); err != nil {
		return "", err
	}
	return ran.output()
}

// outcome is how the command of a read tool has ended.
type outcome struct {
	ExitCode       int
	Stdout, Stderr string
}

func (o outcome) output() (string, error) {
	const noMatch = 1 // to rg
	switch {
	case o.ExitCode == timedOut, len(o.Stdout) >= readBytes:
		return o.Stdout + "\n[Cut short here. Go on from a later line, or narrow the search.]", nil
	case o.Stdout == "" && (o.Stderr != "" || o.ExitCode > noMatch):
		return "", errors.New(cmp.Or(strings.TrimSpace(o.Stderr), fmt.Sprintf("the read ended with status %d", o.ExitCode)))
	}
	return cmp.Or(o.Stdout, "Nothing found."), nil
}
