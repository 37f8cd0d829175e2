package tui

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

// The widths of the cells that have a fixed one.
const (
	statusWidth  = len("! 59m")
	harnessWidth = len("opencode")
	idWidth      = 4
	contextWidth = len("100%+")
	tokensWidth  = len("99.9k")
	costWidth    = len("$999.99")
)

// columns is how rows share the list's width. A column of no width is left out.
type columns struct {
	host, harness, id, project, branch, target, context, tokens int
	// folders has a safe name for each project, which no other of its machine has.
	folders map[string]string
}

// layOut gives the title its share of a width, and then each column that has something to show its own, while they fit.
func layOut(rows []row, st *state, width int) columns {
	projectsByHost := map[string][]string{}
	var host, branch, target, context int
	for _, r := range rows {
		if r.hit != nil {
			projectsByHost[r.hit.Host] = append(projectsByHost[r.hit.Host], r.hit.Project)
		} else if run, known := st.runs[r.runID]; known {
			projectsByHost[run.Host] = append(projectsByHost[run.Host], run.Project)
			if run.IsRemote() {
				host = max(host, view.Width(st.hosts.RunTag(run)))
			}
			branch, target = max(branch, len(branchOf(&run))), max(target, len(run.Pane.Target)) // bytes are quick to count, and no fewer than cells
			if !run.Status.Ended() && run.Context != (model.ContextFill{}) {
				context = contextWidth
			}
		}
	}
	c := columns{folders: folderNames(projectsByHost)}
	nameWidth := min(8+max(width-60, 0)/8, 18)
	c.project = folderWidth(c.folders, nameWidth, width/3)

	titleWidth := max(width/3, 22)
	room := width - statusWidth - c.project - titleWidth - costWidth - 3
	take := func(cells int) int {
		if cells == 0 || cells >= room {
			return 0
		}
		room -= cells + 1
		return cells
	}
	if host > 0 { // it is never left out: a copy must not pass for a run of this machine
		c.host = min(host, width/5)
		room -= c.host + 1
	}
	c.context = take(context)
	c.target = take(min(target, nameWidth))
	c.branch = take(min(branch, nameWidth))
	room -= 8 // the rest say less than a longer title does
	c.harness = take(harnessWidth)
	c.id = take(idWidth)
	c.tokens = take(tokensWidth)
	return c
}

// folderNames names each machine's projects apart from each other. A row's host tells /Users/me/shop from /home/me/shop.
func folderNames(projectsByHost map[string][]string) map[string]string {
	names := map[string]string{}
	for _, projects := range projectsByHost {
		for path, name := range text.FolderNames(projects) {
			if name = view.Plain.Line(name); len(name) > len(names[path]) {
				names[path] = name
			}
		}
	}
	return names
}

// folderWidth is the usual width or, up to a limit, that at which the names still differ when they are cut.
func folderWidth(folders map[string]string, usual, limit int) int {
	longest := 0
	for _, name := range folders {
		longest = max(longest, view.Width(name))
	}
	distinct := len(slices.Compact(slices.Sorted(maps.Values(folders))))
	width := min(usual, longest)
	for ; width < min(longest, limit); width++ {
		cut := map[string]bool{}
		for _, name := range folders {
			cut[view.Cut(name, width)] = true
		}
		if len(cut) == distinct {
			break
		}
	}
	return width
}

func branchOf(run *model.Run) string {
	if run.Worktree != nil {
		return run.Worktree.Branch
	}
	return run.Branch
}

// cell fits text to a column, with the gap that follows it.
func cell(s string, width int) string {
	if width == 0 {
		return ""
	}
	return view.Pad(view.Cut(s, width), width) + " "
}

// endCell is like cell, for text whose end says the most.
func endCell(s string, width int) string {
	if over := view.Width(s) - width; over > 0 {
		s = ansi.TruncateLeft(s, over+1, "…")
	}
	return cell(s, width)
}

func (c *columns) hostTag(run model.Run, hosts view.Hosts) string {
	return cell(hosts.RunTag(run), c.host)
}

func (c *columns) identity(run model.Run) string {
	harness := cmp.Or(run.Harness, string(run.Role)) // a workflow has none
	return view.Faint.Paint(cell(view.Plain.Line(harness), c.harness) + cell(run.ID[:min(len(run.ID), idWidth)], c.id))
}

func (c *columns) folderName(project string) string {
	return cmp.Or(c.folders[project], view.Plain.Line(text.FolderName(project)))
}

func (c *columns) folder(project string) string { return cell(c.folders[project], c.project) }

func (c *columns) pane(run model.Run) string {
	return endCell(view.Plain.Line(run.Pane.Target), c.target)
}

// place is a run's folder, branch and pane, less what it shares with the parent above it.
func (c *columns) place(run, parent model.Run) string {
	branch := branchOf(&run)
	if run.Project == parent.Project {
		run.Project = ""
		if branch == branchOf(&parent) {
			branch = ""
		}
	}
	if run.Pane == parent.Pane {
		run.Pane = model.Pane{}
	}
	return c.folder(run.Project) + endCell(view.Cyan.Line(branch), c.branch) + c.pane(run)
}

// figures is the end of a row: a live run's context, and some usage.
func (c *columns) figures(run model.Run, u model.Usage) (cells string) {
	if c.context > 0 {
		fill := ""
		if !run.Status.Ended() {
			fill = view.ContextCell(run.Context)
		}
		cells = view.Pad("", c.context-view.Width(fill)) + fill + " "
	}
	if c.tokens == 0 {
		return cells + costCell(u)
	}
	return cells + usageCells(u)
}

func (c *columns) figureNames() string {
	names := fmt.Sprintf("%*s", costWidth, "cost")
	if c.tokens > 0 {
		names = fmt.Sprintf("%*s %s", tokensWidth, "tok", names)
	}
	if c.context > 0 {
		names = "ctx " + names
	}
	return view.Faint.Paint(names)
}

func usageCells(u model.Usage) string {
	return view.Faint.Paint(fmt.Sprintf("%*s ", tokensWidth, tokensCell(u))) + costCell(u)
}

// tokensCell gives up the decimal where the plus of a lower bound needs its room.
func tokensCell(u model.Usage) string {
	cell := text.Tokens(u)
	if whole, rest, ok := strings.Cut(cell, "."); ok && len(cell) > tokensWidth {
		return whole + rest[1:]
	}
	return cell
}

// costCell is to the cent, so that the column lines up.
func costCell(u model.Usage) string { return fmt.Sprintf("%*s", costWidth, text.CostToTheCent(u)) }
