package rule

import (
	"strings"
	"testing"

	"covey/internal/model"
)

// scope is a project in a home folder, with some links.
var scope = Scope{
	Dir: "/home/me/app", Root: "/home/me/app", Home: "/home/me",
	SettingsNames: []string{".covey", ".claude", ".github/hooks"}, SettingsPaths: []string{"/home/me/app/state", "/home/me"},
	Readlink: func(path string) (string, error) {
		return map[string]string{
			"/home/me/app/out":      "/etc",
			"/home/me/app/up":       "..",
			"/home/me/app/sub/back": "../src",
			"/home/me/app/sub/away": "/etc",
			"/home/me/app/deep":     "src/a/b",
			"/home/me/app/dangling": "/home/me/.bashrc",
			"/home/me/app/hooks":    ".git/hooks",
			"/home/me/app/.claude":  "config/claude",
			"/home/me/app/plain":    "go.lock",
			"/home/me/app/old.lock": "plain.txt",
			"/home/me/app/loop":     "loop",
			"/link":                 "/home/me/app",
			"/tmp":                  "/private/tmp",
		}[path], nil
	},
}

// setOf reads rules such as "allow shell go test *".
func setOf(t testing.TB, rules ...string) Set {
	t.Helper()
	set := Set{Scope: scope}
	for _, written := range rules {
		fields := strings.SplitN(written, " ", 3)
		rule := model.Rule{Decision: model.Policy(fields[0]), Tool: model.ToolKind(fields[1]), Match: fields[2], Source: "covey.json"}
		if err := Check(rule); err != nil {
			t.Fatal(err)
		}
		set.Rules = append(set.Rules, rule)
	}
	return set
}

func command(line string) model.ToolInput {
	return model.ToolInput{Kind: model.ToolShell, Command: line, Dir: scope.Dir}
}

func file(kind model.ToolKind, paths ...string) model.ToolInput {
	for i, path := range paths {
		paths[i] = join(scope.Dir, path)
	}
	return model.ToolInput{Kind: kind, Paths: paths}
}

func expectCommands(t *testing.T, set Set, want model.Finding, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if got := set.Judge("Bash", command(line)); got.Finding != want {
			t.Errorf("%.100q is %s (%s), want %s", line, got.Finding, got.Reason, want)
		}
	}
}

func expectPaths(t *testing.T, set Set, kind model.ToolKind, want model.Finding, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if got := set.Judge("", file(kind, strings.Fields(path)...)); got.Finding != want {
			t.Errorf("%s %q is %s (%s), want %s", kind, path, got.Finding, got.Reason, want)
		}
	}
}

var allowedTests = []string{
	"go test", "go test ./...", "go  test\t./...", `go test -run 'TestA|TestB$' ./pkg`, `"go" te\st -count=1`, "go test ./a && go test ./b",
	"go test ./a; go test ./b\ngo test ./c", "(go test) || { go test; }", "cd sub && go test .", "cd /link/sub && go test", "go test /home/me/app/pkg",
	"go test $(go test)", `go test "$(go test -list .)"`, "go test sub/back", `go test '$(rm x)'`, "go test HEAD~1 a@b", "! go test",
}

var otherTests = []string{
	"go test ./... && rm -rf x", "go test $(rm x)", "go test > ~/.bashrc",
	// Other commands.
	"go test; rm x", "go test\nrm x", "go test | sh", "go test || rm x", "go test `rm x`", `go test "$(rm x)"`, `go test "a$(rm x)"`,
	"go test <(rm x)", "go test >(go test)", "go test ${X:-$(rm x)}", "go test $((a[$(rm x)]))", "go test # \\\nrm x", "go test \\\r\nrm x",
	"go testing", "go vet test", "'go test'", "./go test", "/bin/go test", "go -C /etc test", "go $(go test)", "$(go test) test", "go", "", "cd sub",
	// Redirections, variables and the rest of the shell.
	"go test 2>&1", "go test < x", "go test >> x", "go test &> x", "go test <<EOF\nx\nEOF", "go test <<< x", "> x", "(go test) > x", "{ go test; } > x",
	"GOFLAGS=-exec=rm go test", "PATH=. ; go test", "export PATH=.; go test", "env A=1 go test", "go test $X", `go test "$X"`, `go test $'\x2fetc'`,
	"go test &", "coproc go test", "go() { rm x; }; go test", "go() { go test; }", "for i in 1; do go test; done", "if go test; then go test; fi",
	"time go test", "[[ -v a ]] && go test", "go test 'x", "go test\x00", "go test \u202e",
	// Words that the shell expands.
	"go test *", "go test o?t/x", "go test [o]ut", "go test {a,/etc}", "go test =ls", "go test @(out)", "go test ~", "go test ~root", "go test a=~/x",
	// Paths.
	"go test /etc", "go test ..", "go test ../other", "go test sub/../../other", "go test out", "go test out/new", "go test up/other", "go test deep/../x",
	"go test -o /bin/go", "go test -o=../x", "go test -o../x", "go test -vo/etc/x", "go test -oout/x", "go test -ldflags '-o /etc/x'", "go test a:/etc",
	"go test -o dangling", "go test loop", "go test /proc/self/cwd/home/me/app", "go test /home/me/application", "go test /etc/$(go test)",
	"go test -o .git/hooks/pre-commit", "go test -o .GIT/config", "go test -o hooks/pre-commit", "go test -o sub/.covey/covey.json",
	"cd .. && go test", "cd /etc; go test", "cd && go test", "cd - && go test", "cd out && go test", "cd sub && go test away", "cd $(go test) && go test",
	"cd .git && go test", "pushd /etc && go test", "go test " + strings.Repeat("a ", maxPathChecks), "go test " + strings.Repeat("a", model.MaxParsedCommand),
}

func TestAnAllowanceCoversOnlyPlainCommands(t *testing.T) {
	set := setOf(t, "allow shell go test *")
	expectCommands(t, set, model.FindingAllow, allowedTests...)
	expectCommands(t, set, model.FindingOpen, otherTests...)
	for _, dir := range []string{"", "/etc", "/home/me/app/out", "/home/me/app/.git"} {
		if got := set.Judge("", model.ToolInput{Kind: model.ToolShell, Command: "go test", Dir: dir}); got.Finding != model.FindingOpen {
			t.Errorf("in %q it is %s", dir, got.Finding)
		}
	}
}

func TestCommandPatterns(t *testing.T) {
	set := setOf(t, "allow shell make", "allow shell npm run test:*", "allow shell git * --dry-run", "allow shell cat /etc/hosts *",
		"allow shell git commit -m 'a b'", "allow shell source .venv/bin/activate", "allow shell eval *", "allow shell printf *",
		"allow shell sed *", "deny edit **/*.lock")
	expectCommands(t, set, model.FindingAllow, "make", "npm run test:unit", "git push origin --dry-run", "cat /etc/hosts notes",
		`git commit -m "a b"`, "source .venv/bin/activate && make", "printf hello", "sed -i s/a/b/ go.mod")
	expectCommands(t, set, model.FindingOpen, "make install", "npm run test:unit more", "git push --dry-run origin", "cat /etc/hosts /etc/shadow",
		"git commit -m a b", "eval make", "printf -v 'a[$(rm x)]' y", "printf -vPATH x; make", "sed -i s/a/b/ go.lock", "sed -i s/a/b/ plain")

	if got := set.Judge("", command("make && npm run test:a | make")); model.NameRules(got.Rules) != `shell "make", shell "npm run test:*"` {
		t.Errorf("the rules that allow it are %v", got.Rules)
	}
}

func TestADenialLooksIntoTheWholeLine(t *testing.T) {
	set := setOf(t, "allow shell *", "deny shell rm -rf *", "deny shell git push *")
	expectCommands(t, set, model.FindingDeny,
		"rm -rf x", "ls && rm -rf x", "ls | rm -rf x &", "echo $(rm -rf x)", "echo `rm -rf x`", "cat <(rm -rf x)", "cat <<EOF\n$(rm -rf x)\nEOF",
		"f() { rm -rf x; }", "for i in a; do git push; done", "A=1 rm -rf x > log", "A=$(git push)", "echo ${A:-$(git push)}", `rm -rf "$X" *`,
		`\rm -rf x`, `r"m" '-rf' x`, "r\\\nm -rf x", "/bin/rm -rf x", "RM -rf x", "=rm -rf x", "time git push",
		"sudo -u root rm -rf x", "env A=1 timeout -s KILL 5 nice git push", "command git push", "env - git push", "ls | xargs -n1 rm -rf", `find . -exec rm -rf {} +`,
		"sh -c 'git push'", `bash -lc "sh -c 'git push'"`, "eval git push", "trap 'git push' EXIT", "env -S 'git push'", "watch 'ls; git push'")
	expectCommands(t, set, model.FindingUnsure,
		"rm -fr x", "rm -r -f x", "rm x -rf", "rm -v -rf x", "git -C sub push", "git --no-pager push", "rm $FLAGS x", "git $(echo push)", "git p?sh",
		"git {push,}", "$GIT push", "/bin/r? -rf x", `$'rm' -rf x`, "echo git push | sh", "bash <<< 'git push'", "bash -o pipefail < x", "sh <(echo git push)",
		`sh -c "$X"`, `eval "$X"`, "source <(echo git push)", "echo push | xargs git", "alias p='git push'", "git push 'x", "",
		strings.Repeat("eval ", 20)+"ls", strings.Repeat("(", model.MaxParsedCommand), "env"+strings.Repeat(" -x 'env -x'", 5000))
	expectCommands(t, set, model.FindingAllow, "rm x", "rm -r x", "git stash push", "git commit -m push", "echo rm -rf x", "echo 'git push'", "timeout 5 git rm -rf x")
	expectCommands(t, set, model.FindingOpen, "ls $HOME *.go", `git commit -m "$X"`, "cat <<'EOF'\n$(git push)\nEOF", "[ -f x ] && bash -x build.sh > log")

	// Whether the parser ends the comment with its line or not, the next line must not pass.
	if got := set.Judge("", command("echo # \\\ngit push")); got.Finding != model.FindingDeny && got.Finding != model.FindingUnsure {
		t.Errorf("a command after a comment is %s", got.Finding)
	}
}

func TestPathRules(t *testing.T) {
	set := setOf(t, "allow edit src/**", "allow edit *.md", "allow edit /tmp/build/", "deny edit **/*.lock", "deny edit vendor",
		"allow read ~/**", "deny read ~/.ssh/**")
	expectPaths(t, set, model.ToolEdit, model.FindingAllow, "src/a.go", "src/new/.hidden", "README.md", "/link/src/a.go", "sub/back/a.go", "/private/tmp/build/x", "src/a README.md")
	expectPaths(t, set, model.ToolEdit, model.FindingOpen, "main.go", "docs/a.md", "src/a.go main.go", "src/../../x", "src/.git/config", "/tmp/x", "/src/a.go")
	expectPaths(t, set, model.ToolEdit, model.FindingDeny, "go.lock", "src/a.lock", "src/A.LOCK", "plain", "old.lock", "/link/old.lock", "/srv/a.lock", "src/a go.lock", "vendor/a/b")
	expectPaths(t, set, model.ToolEdit, model.FindingUnsure, "", "loop", "/proc/self/cwd/x")
	expectPaths(t, set, model.ToolRead, model.FindingAllow, "/home/me/notes", ".git/HEAD")
	expectPaths(t, set, model.ToolRead, model.FindingDeny, "/home/me/.ssh/id", "up/.ssh/id", "/home/me/.ssh")
	expectPaths(t, set, model.ToolRead, model.FindingUnsure, "/home/me", "/")
	expectPaths(t, set, model.ToolRead, model.FindingOpen, "out/passwd")
}

func TestADeniedFolderHasAllInItDenied(t *testing.T) {
	set := setOf(t, "deny edit **/secrets", "deny edit keys/*", "deny edit {a,b}/gen")
	expectPaths(t, set, model.ToolEdit, model.FindingDeny, "src/secrets/key", "keys/old/key", "b/gen/x.go")
	expectPaths(t, set, model.ToolEdit, model.FindingOpen, "src/secrets.go", "src/keys/key")
}

func TestADenialInClaudeCodesWordsLetsNothingPass(t *testing.T) {
	set := setOf(t, "allow shell *", "deny shell git push:*", "deny shell curl:*")
	expectCommands(t, set, model.FindingUnsure, "git push", "git push origin main", "curl example.com")
	expectCommands(t, set, model.FindingAllow, "git status")
}

func TestOwnEdits(t *testing.T) {
	const worktree = "/home/me/.local/state/covey/worktrees/a"
	for _, c := range []struct {
		dir, root string
		own, not  string
	}{
		{
			scope.Dir, scope.Dir, "a.go new/deep/a.go .gitignore .github/ci.yml .github/hooks.md /link/a sub/back/a",
			"../a out/a dangling up/a out/../a loop .git .git/hooks/x .Git/config sub/.git/config hooks/x .covey/covey.json .claude/settings.json " +
				"config/claude/settings.json state/covey.db .github/hooks/a.json sub/.GitHub/hooks .envrc",
		},
		{"/home/me", "/home/me", "notes app/a.go", ".bashrc .ssh/authorized_keys .config/covey/covey.json app/.git/config"},
		{worktree + "/web", worktree, "a.ts", "../a.go ../.git ../../b/a /home/me/app/a.go"},
		{"/home/me/app/.claude2/.covey/w", "/home/me/app/.claude2/.covey/w", "a.go", ".git"},
	} {
		set := Set{Scope: scope}
		set.Scope.Dir, set.Scope.Root = c.dir, c.root
		for paths, want := range map[string]bool{c.own: true, c.not: false} {
			for path := range strings.FieldsSeq(paths) {
				if got := set.Judge("", file(model.ToolEdit, join(c.dir, path))); got.OwnEdit != want {
					t.Errorf("in %s, %s is an own edit: %t (%s)", c.dir, path, got.OwnEdit, got.Reason)
				}
			}
		}
	}
}

func TestOtherToolsGoByName(t *testing.T) {
	set := setOf(t, "allow other mcp__github__*", "deny other *_delete*", "allow shell *")
	for name, want := range map[string]model.Finding{
		"mcp__github__search": model.FindingAllow, "mcp__github__delete_repo": model.FindingDeny, "WebFetch": model.FindingOpen,
	} {
		if got := set.Judge(name, model.ToolInput{Kind: model.ToolOther}); got.Finding != want {
			t.Errorf("%s is %s, want %s", name, got.Finding, want)
		}
	}
}

func TestAnIgnoredAllowanceAllowsNothing(t *testing.T) {
	set := setOf(t, "allow shell make")
	set.Rules[0].Ignored = true
	expectCommands(t, set, model.FindingOpen, "make")
}

func TestTheLikeOfACall(t *testing.T) {
	set := setOf(t, "allow shell tail *", "deny shell git push *")
	for want, calls := range map[string][]model.ToolInput{
		`shell "go test *"`:                  {command("go test ./a"), command("cd sub && go test -v | tail -5")},
		`shell "npm run lint *"`:             {command("npm run lint -- --fix")},
		`shell "mkdir *", shell "git add *"`: {command("mkdir -p a && git add a")},
		`shell "rm -rf build"`:               {command("rm -rf build")},
		`shell "python -c 'print(1)'"`:       {command(`python -c "print(1)"`)},
		`shell "git -C sub status"`:          {command("git -C sub status")},
		`shell "uv run pytest *"`:            {command("uv run pytest -x")},
		`shell "uv run python a.py"`:         {command("uv run python a.py")},
		`shell "git config user.name"`:       {command("git config user.name")},
		`shell "git branch"`:                 {command("git branch")},
		`shell "npm install"`:                {command("npm install")},
		`shell "pnpm dlx cowsay"`:            {command("pnpm dlx cowsay")},
		`shell "make test"`:                  {command("make test")},
		`edit "**"`:                          {file(model.ToolEdit, "a.go")},
		`read "/etc/hosts/**"`:               {file(model.ToolRead, "out/hosts")},
		`other "WebFetch"`:                   {{Kind: model.ToolOther}},
		"": {
			command("go test > x"), command("cat /etc/passwd"), command("find . -name '*'"), command("git -C . push"), command("tail x"),
			file(model.ToolEdit, "../a"), file(model.ToolEdit, ".git/config"), file(model.ToolRead, "/*"),
		},
	} {
		for _, call := range calls {
			if got := model.NameRules(set.Judge("WebFetch", call).Like); got != want {
				t.Errorf("the like of %v is %s, want %s", call, got, want)
			}
		}
	}
}

func TestCheckRefusesWhatWouldMislead(t *testing.T) {
	for _, r := range []model.Rule{
		{Tool: model.ToolShell, Match: " "},
		{Tool: model.ToolShell, Match: "go vet && go test *"},
		{Tool: model.ToolShell, Match: "go test > *"},
		{Tool: model.ToolShell, Match: "CI=1 go test *"},
		{Tool: model.ToolShell, Match: "rm $HOME"},
		{Tool: model.ToolShell, Match: "echo 'a"},
		{Tool: model.ToolEdit, Match: "src/[a"},
		{Tool: model.ToolRead, Match: "../**"},
		{Tool: model.ToolRead, Match: "$HOME/.ssh/**"},
		{Tool: model.ToolRead, Match: "{~/.ssh,~/.aws}/**"},
		{Tool: model.ToolRead, Match: "~"},
		{Tool: model.ToolEdit, Match: "."},
		{Tool: model.ToolEdit, Match: "src/** "},
		{Tool: model.ToolOther, Match: " WebFetch"},
		{Tool: model.ToolShell, Match: "ls", Decision: model.PolicyAllow, Message: "No."},
	} {
		if err := Check(r); err == nil || err.Fix == "" {
			t.Errorf("%s passes, or its error has no fix: %v", r, err)
		}
	}
}
