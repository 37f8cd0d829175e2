package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/text"
	"covey/internal/ui/view"
)

func (a *App) searchCommand() *cobra.Command {
	var (
		query         model.SearchQuery
		wait, rebuild bool
	)
	cmd := &cobra.Command{
		Use:   "search QUERY",
		Short: "Find where something was said or done, in any session",
		Long: `Search the prompts, replies, commands and paths of every session, subagent and worker.
A step must hold all the words, and a phrase in double quotes as it stands. Case, accents and punctuation do not count,
so parse_price finds parsePrice.`,
		Example: `  covey search parse_price --since 7d
  covey search '"connection refused"' redis --project .
  covey search -- --force-with-lease`,
		Args: func(cmd *cobra.Command, args []string) error {
			if rebuild {
				return nil
			}
			return argCount(1, -1)(cmd, args)
		},
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			query.Text = strings.Join(args, " ")
			if err := query.Validate(); err != nil {
				return err
			}
			if rebuild {
				if err := c.RebuildSearchIndex(ctx); err != nil {
					return err
				}
			}
			if rebuild || wait {
				index, err := a.syncSearchIndex(ctx, c)
				if err != nil {
					return err
				} else if len(args) == 0 {
					return a.report(index, func() { a.out.print("The search index is rebuilt.") })
				}
			}
			return a.search(ctx, c, query)
		}),
	}
	cmd.Flags().Var(timeFlag(&query.Since, false), "since", "only from "+timeChoices)
	cmd.Flags().Var(a.projectFlag(&query.Project), "project", "only one project's")
	a.harnessFilterFlag(cmd, &query.Harness)
	a.hostFilterFlag(cmd, &query.Host)
	cmd.Flags().VarP(parsedFlag[int]{&query.Limit, "N", text.ParseCount[int]}, "limit", "n", fmt.Sprintf("list at most N hits (default %d)", model.DefaultSearchLimit))
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until the index is complete")
	cmd.Flags().BoolVar(&rebuild, "rebuild", false, "build the index again first; the query may be left out")
	cmd.SetFlagErrorFunc(explainDash)
	return cmd
}

// explainDash tells how to search for what was taken for a flag.
func explainDash(_ *cobra.Command, err error) error {
	_, isUnknown := errors.AsType[*pflag.NotExistError](err)
	_, isMalformed := errors.AsType[*pflag.InvalidSyntaxError](err)
	if !isUnknown && !isMalformed {
		return err
	}
	return model.Invalid("%v", err).WithFix(`To search for a word that starts with a dash, put "--" before the query. "covey search --help" lists the flags.`)
}

// syncSearchIndex waits until the search index is complete, with a progress bar if that takes a while.
func (a *App) syncSearchIndex(ctx context.Context, c *client.Client) (index model.SearchIndex, err error) {
	if err := a.syncIndex(ctx, c); err != nil {
		return index, err
	}
	err = a.withProgress(func() (err error) {
		index, err = c.SyncSearchIndex(ctx)
		return err
	}, func() string {
		if now, err := c.SearchIndex(ctx); err == nil && now.Total > 0 {
			return view.SearchIndexing(now)
		}
		return ""
	})
	if err == nil && index.Problem != "" {
		err = errors.New("the search index cannot be built: " + index.Problem)
	}
	return index, err
}

func (a *App) search(ctx context.Context, c *client.Client, query model.SearchQuery) error {
	result, err := c.Search(ctx, query)
	if err != nil {
		return err
	}
	if err := a.report(result.Hits, func() { a.printHits(result) }); err != nil {
		return err
	}
	if missing := result.MissingHosts; len(missing) > 0 {
		a.warn([]string{"hits may be missing from " + strings.Join(missing, ", ") + ": not connected, slow, or still indexing"})
	}
	if result.Note != "" {
		a.hint("%s", result.Note)
	} else if gap := view.SearchGap(result.Index); gap != "" {
		if !result.Index.Complete && result.Index.Problem == "" {
			gap += "; --wait waits for the rest"
		}
		a.warn([]string{gap})
	}
	return nil
}

func (a *App) printHits(result model.SearchResult) {
	if len(result.Hits) == 0 {
		if result.Note == "" {
			a.hint("Found nothing in the prompts, replies, commands and paths. The output of tools is not searched.")
		}
		return
	}
	const indent = "  "
	projectName := view.ProjectNames(result.Hits, func(hit model.SearchHit) string { return hit.Project })
	for _, hit := range result.Hits {
		facts := view.Join(hit.Time.Local().Format("2006-01-02 15:04"), view.HitHost(hit), view.Plain.Line(hit.Harness), projectName(hit))
		title := view.Bold.Line(hit.Title)
		if hit.ParentID != "" {
			title = view.Faint.Paint("└ ") + title
		}
		a.out.print(
			view.Cut(view.Join(facts, title), a.out.width),
			view.Cut(indent+view.Cyan.Paint(view.HitKind(hit)+": ")+view.Snippet(hit, a.out.styled), a.out.width),
			indent+view.Faint.Line(text.ShellLine("covey", "show", model.ShortID(hit.RunID), "--step", hit.StepID)),
			"",
		)
	}
	if result.More {
		a.hint("There are more: raise --limit, or narrow the search with --since or --project.")
	}
	a.hint(`"covey open --resume RUN" picks a session up again.`)
}
