package plan

import (
	"context"
	"slices"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/store"
)

// Ended is a worker that has ended, as the store has it.
type Ended struct {
	Run        model.Run
	Assignment store.Assignment
}

// Continue plans the next turn of a worker that has ended, in a caller's environment, and checks that it can run.
func (p Planner) Continue(ctx context.Context, run model.Run, assignment store.Assignment, env model.Env) (Terms, error) {
	all, err := p.ContinueAll(ctx, []Ended{{run, assignment}}, env)
	if err != nil {
		return Terms{}, err
	}
	return all[0], nil
}

// ContinueAll is Continue for many workers. A driver's check may start a process, so it is made once for those that are alike.
func (p Planner) ContinueAll(ctx context.Context, workers []Ended, env model.Env) ([]Terms, error) {
	type setup struct{ agent, harness, model string }
	checked, envs := map[setup]bool{}, map[string]model.Env{}
	added, err := p.addedFor(workers, env)
	if err != nil {
		return nil, err
	}
	all := make([]Terms, len(workers))
	for i, w := range workers {
		profiles, err := p.profilesToGoOn(w, added, env)
		if err != nil {
			return nil, err
		}
		dir, err := existingDir(w.Run, w.Assignment)
		if err != nil {
			return nil, err
		}
		if envs[w.Run.Cwd] == nil {
			envs[w.Run.Cwd] = p.WorkerEnv(env, w.Run.Cwd)
		}
		all[i] = Terms{Assignment: w.Assignment, Profiles: profiles, Env: envs[w.Run.Cwd]}
		if key := (setup{profiles[0].Name, profiles[0].Harness, profiles[0].Model}); !checked[key] {
			checked[key] = true
			if err := all[i].check(ctx, w.Run, dir); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

// addedFor returns the harnesses that the caller's settings add. Broken settings hold up only the workers that need one.
func (p Planner) addedFor(workers []Ended, env model.Env) (harness.Commands, error) {
	added, err := config.Loader{Harnesses: p.Harnesses}.AddedHarnesses(env)
	for _, w := range workers {
		if _, isBuiltIn := harness.Find[harness.Harness](p.Harnesses, w.Assignment.Agent.Harness); !isBuiltIn {
			return added, err
		}
	}
	return added, nil
}

// profilesToGoOn returns a worker's profile and, unless it has a conversation, those of its fallbacks that are installed.
func (p Planner) profilesToGoOn(w Ended, added harness.Commands, env model.Env) ([]Profile, error) {
	profile, err := p.resolve(w.Assignment.Agent, added, env)
	if err != nil {
		return nil, err
	}
	profiles := []Profile{profile}
	if w.Run.SessionID != "" {
		return profiles, nil
	}
	for _, agent := range w.Assignment.Fallbacks {
		if fallback, err := p.resolve(agent, added, env); err == nil {
			profiles = append(profiles, fallback)
		}
	}
	return profiles, nil
}

// TakeOver returns the terms of a live worker that another daemon has planned. A program that is missing is waited for when it starts.
func (p Planner) TakeOver(assignment store.Assignment, added harness.Commands, env model.Env) (Terms, error) {
	terms := Terms{Assignment: assignment, Env: env}
	for _, agent := range slices.Concat([]model.Agent{assignment.Agent}, assignment.Fallbacks) {
		drivers, err := p.driversFor(agent, added)
		if err != nil {
			return Terms{}, err
		}
		profile := Profile{Agent: agent, Driver: drivers[0], Command: added[agent.Harness]}
		profile.Program, _ = profile.FindProgram(env)
		terms.Profiles = append(terms.Profiles, profile)
	}
	return terms, nil
}
