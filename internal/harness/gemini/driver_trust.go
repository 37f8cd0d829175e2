package gemini

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/jsonc"
	"covey/internal/sys/safefile"
)

const (
	// trustVariable overrules the user's list of folders, if it is "true" or "false".
	trustVariable = "GEMINI_CLI_TRUST_WORKSPACE"
	trustFix      = "Run `gemini` in that folder, and trust it."
)

// trust is what Gemini CLI makes of a worker's folder. In one that it does not trust,
// it starts no MCP server and runs no hook, and says nothing of it over ACP.
type trust int

const (
	untrusted trust = iota
	trusted
	// trustedByOrigin is that of a worktree which covey has made of a trusted folder, and of which the user has said nothing.
	trustedByOrigin
)

func lacksTools(spec harness.Spec) string {
	return fmt.Sprintf("Gemini CLI does not trust %s, so it would not offer covey's tools there", cmp.Or(spec.Origin, spec.Dir))
}

// trustOf follows Gemini CLI's own order.
func trustOf(spec harness.Spec) trust {
	switch forced := spec.Env.Get(trustVariable); {
	case forced == "false", spec.Env.Get("GEMINI_RESTRICTED_MODE") == "true":
		return untrusted
	case forced == "true", !asksForTrust(spec.Env):
		return trusted
	}
	var folders map[string]string
	readSettings(cmp.Or(spec.Env.Get("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), filepath.Join(configFolder(spec.Env), "trustedFolders.json")), &folders)
	isTrusted, isListed := lookUpTrust(folders, spec.Dir)
	if isTrusted {
		return trusted
	}
	if !isListed && spec.Origin != "" {
		if isTrusted, _ = lookUpTrust(folders, spec.Origin); isTrusted {
			return trustedByOrigin
		}
	}
	return untrusted
}

func asksForTrust(env model.Env) bool {
	var settings struct {
		Security struct{ FolderTrust struct{ Enabled *bool } }
	}
	readSettings(userSettings(env), &settings)
	readSettings(systemSettings(env), &settings)
	enabled := settings.Security.FolderTrust.Enabled
	return enabled == nil || *enabled
}

// lookUpTrust goes by the longest entry that covers a folder.
func lookUpTrust(folders map[string]string, dir string) (isTrusted, isListed bool) {
	dir, longest := safefile.RealPath(dir), 0
	for entry, level := range folders {
		covered := entry
		if level == "TRUST_PARENT" {
			covered = filepath.Dir(entry)
		}
		if len(entry) > longest && !filepath.IsAbs(harness.ShortPath(safefile.RealPath(covered), dir)) {
			longest, isTrusted = len(entry), level == "TRUST_FOLDER" || level == "TRUST_PARENT"
		}
	}
	return isTrusted, longest > 0
}

// readSettings lays a JSON file, which may have comments, over a value. One that is broken is left for Gemini CLI to report.
func readSettings(path string, value any) {
	content, err := safefile.Read(path, safefile.MaxForeignSize)
	if err != nil {
		return
	}
	if root, err := jsonc.Parse(bytes.TrimPrefix(content, []byte("\uFEFF"))); err == nil {
		root.Standardize()
		_ = json.Unmarshal(root.Pack(), value)
	}
}
