package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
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
	Tool      string
	Arguments struct {
		Path, Glob, Pattern string
		Line                int
	}
}

// command keeps every argument from being taken for a flag. Codex brings its own rg.
func (c readCall) command() ([]string, error) {
	in := c.Arguments
	path, rg := cmp.Or(in.Path, "."), []string{"rg", "--no-config"}
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if in.Glob != "" {
		rg = append(rg, "--glob="+in.Glob)
	}
	switch c.Tool {
	case readTool:
		first := max(1, in.Line)
		return []string{"sed", "-n", fmt.Sprintf("%d,%dp", first, first+readLines-1), path}, nil
	case listTool:
		return append(rg, "--files", path), nil
	case searchTool:
		return append(rg, "--line-number", "--max-columns=500", "--regexp="+in.Pattern, path), nil
	}
	return nil, fmt.Errorf("covey has no tool %q", c.Tool)
}

// serveRead answers a request to call a read tool.
func (s *server) serveRead(ctx context.Context, request rpcMessage, dir string) {
	output, err := s.read(ctx, request.Params, dir)
	if err != nil {
		output = err.Error()
	}
	result := fields{"success": err == nil, "contentItems": []fields{{"type": "inputText", "text": output}}}
	_ = s.reply(ctx, request.ID, result) // fails only if the server is gone, which its output shows
}

func (s *server) read(ctx context.Context, params json.RawMessage, dir string) (string, error) {
	var call readCall
	if err := json.Unmarshal(params, &call); err != nil {
		return "", fmt.Errorf("read the arguments: %w", err)
	}
	command, err := call.command()
	if err != nil {
		return "", err
	}
	var ran struct{ Stdout, Stderr string }
	err = s.call(ctx, "command/exec", fields{"command": command, "cwd": dir, "outputBytesCap": readBytes, "timeoutMs": readMillis}, &ran)
	switch {
	case err != nil:
		return "", err
	case ran.Stdout == "" && ran.Stderr != "":
		return "", errors.New(strings.TrimSpace(ran.Stderr))
	case len(ran.Stdout) >= readBytes:
		return ran.Stdout + "\n[Cut short here. Go on from a later line, or narrow the search.]", nil
	}
	return cmp.Or(ran.Stdout, "Nothing found."), nil
}
