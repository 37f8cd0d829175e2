package api

import (
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
)

func (s *Server) ruleRoutes(api huma.API) {
	route(api, http.MethodGet, "/rules", "listRules", "List the rules that answer asks", s.listRules)
	route(api, http.MethodPatch, "/rules", "editRules", "Add, remove or replace a rule", refuseWorkers("change rules", s.editRules))
	route(api, http.MethodGet, "/rules/test", "testRules", "Say what the rules would make of a call", s.testRules)
}

func (s *Server) listRules(ctx context.Context, in *InProject) (model.RuleList, error) {
	settings, err := s.settingsIn(ctx, *in)
	if err != nil {
		return model.RuleList{}, err
	}
	list := model.RuleList{
		Rules: append([]model.Rule{}, settings.Rules...), File: config.UserFile(callerOf(ctx).env), Warnings: append([]string{}, settings.Warnings...),
	}
	for _, rule := range s.Rules.TreeRules() {
		if root, err := s.Store.Run(ctx, rule.Tree); err == nil && !root.Status.Ended() {
			list.Rules = append(list.Rules, rule)
		}
	}
	return list, nil
}

type editRulesInput struct {
	InProject
	Body model.RuleEdit
}

func (s *Server) editRules(ctx context.Context, in *editRulesInput) (model.RuleList, error) {
	err := s.refuseAgents(ctx, "change rules")
	switch edit := in.Body; {
	case err != nil:
	case edit.Add == nil && edit.Remove == nil:
		err = model.Invalid("the edit has no rule").WithFix("Give one to add, one to remove, or both.")
	case edit.Add == nil && edit.Remove.Tree != "":
		err = s.removeTreeRule(ctx, *edit.Remove)
	default:
		_, err = s.edit(ctx, in.InProject, func(e config.Editor) (config.Saved, error) { return e.ChangeRule(edit) })
	}
	if err != nil {
		return model.RuleList{}, err
	}
	if err := s.applyRules(ctx); err != nil {
		return model.RuleList{}, err
	}
	return s.listRules(ctx, &in.InProject)
}

func (s *Server) removeTreeRule(ctx context.Context, rule model.Rule) error {
	if !s.Rules.RemoveTreeRule(rule) {
		return model.Conflict("%s has no rule %s", rule.Origin(), rule).WithFix("Load the rules again.")
	}
	return s.Store.Write(ctx, func(tx *store.Tx) {
		tx.Audit(model.AuditEntry{Time: time.Now(), Action: model.ActionSettings, RunID: rule.Tree, Detail: "removed the tree's rule " + rule.String()})
	})
}

// allowTheLike has the like of an ask allowed in its run's tree. It holds for the tree's watched runs only if the ask was one's.
func (s *Server) allowTheLike(ctx context.Context, run model.RunDetail, ask model.Ask) error {
	root := run.Run
	for _, ancestor := range run.Ancestors {
		if ancestor.ParentID == "" {
			root = ancestor
		}
	}
	s.Rules.AddTreeRules(root.ID, run.IsWatched(), ask.Like())
	return s.applyRules(ctx)
}

// applyRules brings a change of the rules to the asks that are open.
func (s *Server) applyRules(ctx context.Context) error {
	s.settingsChanges.Add(1)
	ctx = context.WithoutCancel(ctx)
	return errors.Join(s.Pool.ApplyRules(ctx), s.Monitor.ApplyRules(ctx))
}

type testRulesInput struct {
	InProject
	model.RuleTest
}

func (s *Server) testRules(ctx context.Context, in *testRulesInput) (*model.Ruling, error) {
	if _, err := s.settingsIn(ctx, in.InProject); err != nil { // the rulebook would make do with what it read last
		return nil, err
	}
	dir, err := in.dir(ctx)
	if err != nil || !filepath.IsAbs(dir) {
		return nil, model.Invalid("the request names no folder").WithFix("Give project, the absolute path of one.").At("project")
	}
	env, test := callerOf(ctx).env, in.RuleTest
	ask := model.Ask{Kind: model.AskPermission, Tool: test.Input, Input: harness.OtherInput()}
	switch test.Tool {
	case model.ToolShell:
		ask.Input = harness.ShellInput(test.Input, dir)
	case model.ToolEdit, model.ToolRead:
		if inHome, ok := strings.CutPrefix(test.Input, "~/"); ok {
			test.Input = env.Get("HOME") + "/" + inHome
		}
		ask.Input = harness.FileInput(test.Tool, dir, test.Input)
	}
	return s.Rules.Judge(ctx, config.Subject{Env: env, Dir: dir, Watched: test.Watched}, ask), nil
}
