package main

import (
	"time"

	"covey/e2e/rig"
	"covey/e2e/scripted"
)

// shop is the project under review. The faults that the script finds are in it.
var shop = map[string]string{
	"auth/session.go":    "package auth\n\nfunc (s Session) Valid(token string) bool { return s.Token == token }\n",
	"auth/login.go":      "package auth\n\nfunc Login(user string) Session { return Session{User: user, Token: newToken()} }\n",
	"billing/invoice.go": "package billing\n\ntype Invoice struct{ Total, Refunded float64 }\n",
	"billing/refund.go":  "package billing\n\nfunc (i *Invoice) Refund(amount float64) { i.Refunded += amount }\n",
	"search/index.go":    "package search\n\nfunc Index(doc string) []string { return tokenize(doc) }\n",
	"search/query.go":    "package search\n\nfunc Query(q string) []string { return Index(q) }\n",
	"api/routes.go":      "package api\n\nfunc routes() { handle(\"GET /orders/{id}\", getOrder) }\n",
	"api/orders.go":      "package api\n\nfunc getOrder(id string) Order { return db.Order(id) }\n",
}

// lifelike gives a turn a plausible pause and usage, with some thousands of new tokens.
func lifelike(turn scripted.Turn, thousands int64) scripted.Turn {
	usage := scripted.Usage{Input: thousands*1000 + 137*(thousands%7), Output: 310 + 23*thousands, CacheRead: 14_000 + 900*thousands}
	return turn.Using(usage).After(time.Duration(900+40*thousands) * time.Millisecond)
}

func writeStory(m *rig.Machine) error {
	for path, content := range shop {
		if err := m.WriteFile(path, content); err != nil {
			return err
		}
	}
	if err := commitShop(m); err != nil {
		return err
	}
	scriptLanding(m.Model)
	scriptReviews(m.Model)
	scriptTeam(m.Model)
	scriptDelegation(m.Model)
	scriptResearch(m.Model)
	m.Model.Script("Migrate the orders table",
		lifelike(scripted.Read("api/orders.go"), 9), lifelike(scripted.Shell("mkdir -p migrations && touch migrations/002_orders.sql"), 4),
		lifelike(scripted.Say("The migration is in migrations/002_orders.sql."), 2))
	return m.WriteFile(m.SettingsFile(), settings)
}

const settings = `{
  "notifications": { "blocked": false, "finished": false, "failed": false },
  "agents": {
    "release-manager": {
      "description": "Has each part of a release checked, and gives a verdict.",
      "recursion": { "enabled": true, "mode": "tasks", "max_tokens": 120000, "allowed_agents": ["explorer", "reviewer"] }
    }
  }
}
`

type arguments = map[string]any

func scriptDelegation(model *scripted.Server) {
	model.Script("Check the release",
		lifelike(scripted.Covey("task_start", arguments{"agent": "explorer", "tasks": []string{"List the routes", "Trace the tokenizer"}}), 6),
		lifelike(scripted.Covey("task_await", arguments{}), 2),
		lifelike(scripted.Say("The routes are as documented. The tokenizer could not be traced within its limit: hold the release."), 3))
	model.Script("List the routes", lifelike(scripted.Read("api/routes.go"), 8), lifelike(scripted.Say("One route: GET /orders/{id}."), 2))
	model.Loop("Trace the tokenizer", lifelike(scripted.Grep("tokenize"), 34), lifelike(scripted.Read("search/index.go"), 30))
}

// scriptResearch scripts the steps of the built-in workflow of that name.
func scriptResearch(model *scripted.Server) {
	model.Script("Split this question", lifelike(scripted.Say(`["Who calls Refund?", "What bounds the amount?"]`), 5))
	model.Script("Who calls Refund?", lifelike(scripted.Say("Nothing calls it yet."), 11))
	model.Script("What bounds the amount?", lifelike(scripted.Say("Nothing: billing/refund.go:3 adds any amount."), 13).After(40*time.Second))
	model.Script("Summarise these findings into one answer",
		lifelike(scripted.Say("Refunds are not checked. Bound them before Refund gets its first caller."), 4))
}

func scriptTeam(model *scripted.Server) {
	add := func(subject, owner string, after ...string) scripted.Turn {
		return scripted.Covey("team_add", arguments{"subject": subject, "owner": owner, "blocked_by": append([]string{}, after...)})
	}
	// A task takes a while, so that the team is still at work when someone looks.
	work := func(subject, file, result string, takes time.Duration, before ...scripted.Turn) {
		model.Script("yours: "+subject, append(before, lifelike(scripted.Read(file), 14),
			lifelike(scripted.Covey("team_complete", arguments{"result": result}), 9).After(takes), lifelike(scripted.Say("Done."), 1))...)
	}
	model.Script("Add CSV export", lifelike(add("Design the format", "alice").And(add("Add the route", "bob")), 8),
		lifelike(add("Write the exporter", "alice", "1").And(add("Test it", "bob", "2", "3")), 2), lifelike(scripted.Say("The board is set."), 1))
	work("Design the format", "billing/invoice.go", "One row per invoice.", 2*time.Second,
		lifelike(scripted.Covey("team_send", arguments{"to": "bob", "content": "Amounts are whole cents, and dates are in UTC."}), 5))
	work("Add the route", "api/routes.go", "GET /invoices.csv", 3*time.Second)
	work("Write the exporter", "billing/refund.go", "billing/export.go", 90*time.Second)
	work("Test it", "api/orders.go", "Six cases pass.", time.Minute)
	model.Script("Amounts are whole cents", lifelike(scripted.Say("Noted."), 1))
	model.Script("The board is done", lifelike(scripted.Say("Invoices export as CSV from GET /invoices.csv, with tests."), 3))
}

func scriptReviews(model *scripted.Server) {
	model.Script("review auth",
		lifelike(scripted.Grep("Token"), 12), lifelike(scripted.Read("auth/session.go"), 9), lifelike(scripted.Read("auth/login.go"), 6),
		lifelike(scripted.Say("auth/session.go:3 compares tokens with ==, which leaks timing. Use subtle.ConstantTimeCompare.\n"+
			"auth/login.go:3 issues sessions that never expire."), 4))
	model.Script("review billing",
		lifelike(scripted.Read("billing/invoice.go"), 15), lifelike(scripted.Grep("Refund"), 22), lifelike(scripted.Read("billing/refund.go"), 18),
		lifelike(scripted.Say("billing/refund.go:3 lets refunds exceed the invoice's total.\n"+
			"billing/invoice.go:3 keeps money in float64. Use whole cents."), 8))
	model.Loop("review search",
		lifelike(scripted.Say("Query calls Index, which calls tokenize. I have not found tokenize yet.").And(scripted.Read("search/query.go")), 26),
		lifelike(scripted.Grep("tokenize"), 31), lifelike(scripted.Read("search/index.go"), 28))
	model.Script("review api",
		lifelike(scripted.Read("api/routes.go"), 11), lifelike(scripted.Read("api/orders.go"), 7),
		lifelike(scripted.Say("api/orders.go:3 returns any order by id, without checking whose it is."), 3))
}
