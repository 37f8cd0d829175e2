package view

import (
	"cmp"
	"fmt"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

const unreadMark = "◆ "

// UnreadMark goes before the title of a run. It is "" for one that is read.
func UnreadMark(run model.Run) string {
	if !run.Unread {
		return ""
	}
	return Green.Paint(unreadMark)
}

// UnreadCount says how many runs are unread, or is "" for none.
func UnreadCount(n int) string {
	if n == 0 {
		return ""
	}
	return Green.Paint(fmt.Sprintf("%s%d unread", unreadMark, n))
}

// StatusAge says for how long a run has had its status, or is "" if that is not known.
func StatusAge(run model.Run, now time.Time) string {
	if run.StatusSince.IsZero() {
		return ""
	}
	return text.Age(now.Sub(run.StatusSince))
}

// WaitingHeading says on one line what waits, since when and where.
func WaitingHeading(w model.Waiting, hosts Hosts, now time.Time) string {
	what, outcome := Green.Paint("unread"), ""
	if w.Ask != nil {
		what = Alert.Line(AskKind(*w.Ask))
	} else if w.Run.Status.Ended() {
		outcome = Join(Status(w.Run.Status), Activity(w.Run))
	}
	project := Plain.Line(cmp.Or(w.ProjectName, text.FolderName(w.Run.Project)))
	return Join(what, text.Age(now.Sub(w.Since)), hosts.On(w.Run), project, model.ShortID(w.Run.ID)+" "+Plain.Line(w.Run.Name()), outcome)
}

// WaitingGist is the one line that says most of what waits: an ask's headline, or the last line of a reply.
func WaitingGist(w model.Waiting) string {
	switch {
	case w.Ask != nil:
		return Plain.Line(w.Ask.Headline())
	case len(w.LastLines) > 0:
		return Plain.Line(w.LastLines[len(w.LastLines)-1])
	}
	return ""
}

// LastLines shows the end of an unread run's last reply, in lines of a width.
func LastLines(w model.Waiting, width int) (lines []string) {
	for _, line := range w.LastLines {
		lines = append(lines, Wrap(line, width)...)
	}
	return lines
}
