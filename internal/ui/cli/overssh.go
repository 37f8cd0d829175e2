package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"syscall"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/sys/ssh"
	"covey/internal/sys/tmux"
	"covey/internal/text"
)

// overSSH returns the command line that runs covey on a host. Nothing that the host has sent decides what runs here.
func (a *App) overSSH(ctx context.Context, c *client.Client, name string, inTerminal bool, args ...string) ([]string, error) {
	if name == model.FleetHost {
		return nil, model.Conflict("the run is on the fleet, to whose machines covey has no login").
			WithFix(`Do it on the machine that has its worker; "covey show" names both.`)
	}
	hosts, err := c.Hosts(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(hosts, func(host model.Host) bool { return host.Name == name })
	if i < 0 {
		return nil, model.NotFound("there is no host %q", name).WithFix(`"covey hosts" lists them.`)
	}
	path, err := ssh.Find(a.Env)
	return append([]string{path}, ssh.Attended(hosts[i].Destination, inTerminal, args...)...), err
}

// become gives this process over to a program, and returns only if that fails.
func (a *App) become(program []string) error {
	return fmt.Errorf("start %s: %w", program[0], syscall.Exec(program[0], program, a.Env))
}

// openOnHost attaches to the pane of a host's run, or says what will get the user to the run.
func (a *App) openOnHost(ctx context.Context, c *client.Client, detail model.RunDetail) (openResult, error) {
	run, id := detail.Conversation(), model.ShortID(detail.ID)
	hasPane := func(run model.Run) bool { return run.Pane.ID != "" }
	switch {
	case detail.Host == model.FleetHost:
	case hasPane(detail.Run) || hasPane(run) || !run.Status.Ended() && slices.ContainsFunc(detail.Ancestors, hasPane):
	case run.SessionID == "":
		return openResult{}, run.ErrNoSession()
	case run.Status.Ended():
		markRead(ctx, c, run.ID)
		return openResult{Host: run.Host, Note: "It has ended. To go on with it on " + run.Host + ":", Command: "covey open --resume " + id}, nil
	default:
		markRead(ctx, c, run.ID)
		return openResult{Host: run.Host, Note: "It is in no tmux pane on " + run.Host + ". To watch it:", Command: "covey show --follow " + id}, nil
	}
	return a.attachToHost(ctx, c, detail, a.Env.Get("TMUX") != "", false)
}

// attachToHost runs "covey open --attach" on a run's host: in a tmux window, or else by the result's program.
func (a *App) attachToHost(ctx context.Context, c *client.Client, detail model.RunDetail, inWindow, resume bool) (openResult, error) {
	id := model.ShortID(detail.ID)
	window, flags := tmux.Window{Name: detail.Host + " " + id, Dir: "/", KeepFailed: true, Replace: true}, []string{}
	if resume { // the session would end with its window
		window.Name, window.Replace, flags = window.Name+" resumed", false, []string{"--resume"}
	}
	program, err := a.overSSH(ctx, c, detail.Host, true, slices.Concat([]string{"open", "--attach"}, flags, []string{"--", detail.ID})...)
	if err != nil {
		return openResult{}, err
	}
	markRead(ctx, c, detail.ID)
	o := openResult{Host: detail.Host, Pane: cmp.Or(detail.Pane, detail.Conversation().Pane)}
	if !inWindow {
		o.program, o.Note = program, "It is on "+o.Host+". To attach to it, run this in a terminal:"
		o.Command = text.ShellLine(slices.Concat([]string{"covey", "open"}, flags, []string{id})...)
		return o, nil
	}
	o.Note = "It is on " + o.Host + ", and open in a window here."
	window.Args = program
	_, err = a.tmux().NewWindow(ctx, window)
	return o, err
}
