package e2e

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// folders names packages by their folders, each with all that is below it. Ours go without "covey/".
type folders []string

func (f folders) contain(pkg string) bool {
	return slices.ContainsFunc(f, func(folder string) bool { return pkg == folder || strings.HasPrefix(pkg, folder+"/") })
}

// A ban forbids some packages to import others, directly or through third ones.
type ban struct {
	importers, exceptImporters folders
	imports, exceptImports     folders
	// pureParts are libraries of which the importers use only a part that needs none of the imports.
	pureParts folders
	reason    string
}

// runLeaves are the parts of run that know no pool: how a process is kept, and the tools' definitions.
var runLeaves = folders{"internal/run/keeper", "internal/run/tools"}

var bans = []ban{
	{
		importers: folders{"internal/model"}, imports: folders{"internal"},
		reason: "every package may import the model",
	},
	{
		importers: folders{"internal/policy"},
		imports:   folders{"internal"}, exceptImports: folders{"internal/model", "internal/text", "internal/policy"},
		reason: "a policy serves workers and watched runs alike, so it knows neither side",
	},
	{
		importers: folders{"internal/model", "internal/policy"},
		imports:   folders{"os", "syscall", "net", "database"}, exceptImports: folders{"net/url"},
		pureParts: folders{"github.com/bmatcuk/doublestar/v4"}, // its Match, and not its Glob
		reason:    "the model and the policies are pure, so no disk or network can delay a decision",
	},
	{
		importers: folders{"internal/sys"},
		imports:   folders{"internal"}, exceptImports: folders{"internal/model", "internal/text", "internal/sys"},
		reason: "sys wraps the operating system for all the layers above it",
	},
	{
		importers: folders{"internal/harness"},
		imports:   folders{"internal"},
		exceptImports: append(folders{
			"internal/harness", "internal/model", "internal/text", "internal/version", "internal/sys",
		}, runLeaves...),
		reason: "a harness deals in plain data, and leaves storing and deciding to its callers",
	},
	{
		importers: folders{"internal/harness/opencode/common", "internal/harness/opencode/v2"}, imports: folders{"internal/harness/opencode/v1"},
		reason: "OpenCode 1.x can be deleted whole",
	},
	{
		importers: folders{"internal/harness/opencode/common", "internal/harness/opencode/v1"}, imports: folders{"internal/harness/opencode/v2"},
		reason: "what OpenCode's versions share belongs in common",
	},
	{
		importers: folders{"internal/store"}, imports: folders{"internal/run", "internal/remote", "internal/export"},
		reason: "the store knows none of those who start work or report on it",
	},
	{
		importers: folders{"internal/watch"}, imports: folders{"internal/run"}, exceptImports: runLeaves,
		reason: "watching works the same whether or not covey has started anything",
	},
	{
		importers: folders{"internal/run/pool"}, imports: folders{"internal/export"},
		reason: "a collector or a notifier must never hold up a limit",
	},
	{
		importers: folders{"internal/ui", "internal/api/client"},
		imports: folders{
			"internal/store", "internal/daemon", "internal/api", "internal/run", "internal/watch/ingest", "internal/watch/monitor",
		},
		exceptImports: append(folders{"internal/api/client"}, runLeaves...),
		reason:        "the daemon owns the state, and front ends reach it only through the client",
	},
	{
		importers: folders{"internal"}, exceptImporters: folders{"internal/api", "internal/daemon", "internal/ui", "internal/remote/fleet"},
		imports: folders{"internal/api", "internal/daemon", "internal/ui"},
		reason:  "the core knows neither its front ends nor how it is wired",
	},
	{
		importers: folders{"internal/run", "internal/watch"}, imports: folders{"internal/remote"},
		reason: "no other machine can hold up a limit, or change how this one's runs are run and watched",
	},
	{
		importers: folders{"internal/remote"}, imports: folders{"internal/run/pool", "internal/watch/monitor", "internal/watch/gate"},
		reason: "what another machine sends is data, which starts and answers nothing here",
	},
	{
		importers: folders{"internal/remote/fleet", "cmd/covey-fleet"},
		imports:   folders{"internal/store", "internal/daemon", "internal/api", "internal/ui"}, exceptImports: folders{"internal/api/client"},
		reason: "the fleet is a client of each machine's daemon, which has the one implementation of limits, checks and worktrees",
	},
	{
		importers: folders{"cmd", "internal", "e2e"}, exceptImporters: folders{"cmd/covey-fleet", "internal/remote/fleet"},
		imports: folders{"go.temporal.io"},
		reason:  "Temporal's SDK costs 21 MB, and 7 ms at every start, which a hook must not pay",
	},
	{
		importers: folders{"cmd"}, imports: folders{"e2e", "testing"},
		pureParts: folders{"go.temporal.io/sdk/internal"}, // it has the SDK's test suite too
		reason:    "the scripted model and test code are not shipped",
	},
}

func TestLayers(t *testing.T) {
	graph := loadImports(t)
	for _, ban := range slices.Concat(bans, graph.harnessBans(t), graph.testSupportBans()) {
		for _, folder := range slices.Concat(ban.importers, ban.exceptImporters, ban.imports, ban.exceptImports) {
			if !slices.ContainsFunc(graph.packages(), folders{folder}.contain) {
				t.Errorf("no package is in %s, which this ban names: %s", folder, ban.reason)
			}
		}
		for _, chain := range graph.violations(ban) {
			t.Errorf("%s, but %s", strings.Join(chain, " imports "), ban.reason)
		}
	}
}

func TestABanFindsIndirectImports(t *testing.T) {
	graph := importGraph{
		"ui/cli":      {"ui/view", "api/client", "storefront"},
		"ui/view":     {"helper"},
		"ui/viewtest": {"store"},
		"helper":      {"store/sql"},
	}
	got := graph.violations(ban{
		importers: folders{"ui"}, exceptImporters: folders{"ui/view"},
		imports: folders{"store", "api"}, exceptImports: folders{"api/client"},
	})
	if len(got) != 1 || !slices.Equal(got[0], []string{"ui/cli", "ui/view", "helper", "store/sql"}) {
		t.Errorf("the violations are %q", got)
	}
}

// importGraph maps each package to its direct imports. Those of the standard
// library are left out, or all that imports fmt would import os.
type importGraph map[string][]string

func loadImports(t *testing.T) importGraph {
	t.Helper()
	out, err := exec.Command("go", "list", "-deps", "-json=ImportPath,Imports,Standard,Dir", "covey/...").Output()
	if err != nil {
		t.Fatalf("list the packages: %v", err)
	}
	graph := importGraph{}
	for list := json.NewDecoder(bytes.NewReader(out)); list.More(); {
		var pkg struct {
			ImportPath, Dir string
			Imports         []string
			Standard        bool
		}
		if err := list.Decode(&pkg); err != nil {
			t.Fatal(err)
		}
		name, ours := strings.CutPrefix(pkg.ImportPath, "covey/")
		if ours {
			_, _ = os.ReadDir(pkg.Dir) // so that go test repeats no cached result once the folder has changed
		}
		if pkg.Standard && strings.HasPrefix(name, "internal/") { // the standard library has a folder of that name too
			continue
		}
		graph[name] = nil
		if pkg.Standard {
			continue
		}
		for _, imported := range pkg.Imports {
			graph[name] = append(graph[name], strings.TrimPrefix(imported, "covey/"))
		}
	}
	return graph
}

func (g importGraph) packages() []string { return slices.Sorted(maps.Keys(g)) }

// buildsOn names, for a harness that others are built on, those others.
var buildsOn = map[string]folders{"internal/harness/acp": {"internal/harness/gemini", "internal/harness/copilot"}}

// harnessBans keeps each harness to itself. A harness is a package below internal/harness that cmd/covey imports.
func (g importGraph) harnessBans(t *testing.T) []ban {
	var all []ban
	for _, pkg := range g["cmd/covey"] {
		if strings.HasPrefix(pkg, "internal/harness/") {
			all = append(all, ban{
				importers: folders{"internal"}, exceptImporters: append(folders{pkg}, buildsOn[pkg]...), imports: folders{pkg},
				reason: "only cmd knows a harness, and no harness knows another, so each costs one package and one line",
			})
		}
	}
	if len(all) == 0 {
		t.Error("cmd/covey imports no harness")
	}
	return all
}

// testSupportBans keeps the packages that serve tests out of all others, even if they do not import testing.
func (g importGraph) testSupportBans() []ban {
	var support folders
	for _, pkg := range g.packages() {
		if (folders{"internal"}).contain(pkg) && isTestSupport(pkg) {
			support = append(support, pkg)
		}
	}
	return []ban{{importers: folders{"cmd", "internal"}, imports: support, reason: "a package whose name ends in test serves only tests"}}
}

func isTestSupport(pkg string) bool { return strings.HasSuffix(pkg, "test") }

// violations returns the chains of imports that break a ban. Packages that serve tests may import anything.
func (g importGraph) violations(b ban) [][]string {
	isBanned := func(pkg string) bool { return b.imports.contain(pkg) && !b.exceptImports.contain(pkg) }
	var chains [][]string
	for _, pkg := range g.packages() {
		if b.importers.contain(pkg) && !b.exceptImporters.contain(pkg) && !isTestSupport(pkg) {
			skipped := map[string]bool{}
			for _, library := range b.pureParts {
				skipped[library] = true
			}
			chains = append(chains, g.chainsTo(isBanned, []string{pkg}, skipped)...)
		}
	}
	return chains
}

// chainsTo extends a chain of imports to each target that it leads to, once.
func (g importGraph) chainsTo(isTarget func(string) bool, chain []string, visited map[string]bool) [][]string {
	var chains [][]string
	for _, imported := range g[chain[len(chain)-1]] {
		if visited[imported] {
			continue
		}
		visited[imported] = true
		longer := append(slices.Clone(chain), imported)
		if isTarget(imported) {
			chains = append(chains, longer)
		} else {
			chains = append(chains, g.chainsTo(isTarget, longer, visited)...)
		}
	}
	return chains
}
