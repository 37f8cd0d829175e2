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

// think gives a turn a lifelike pause and usage, with some thousands of new tokens.
func think(turn scripted.Turn, thousands int64) scripted.Turn {
	usage := scripted.Usage{Input: thousands*1000 + 137*(thousands%7), Output: 310 + 23*thousands, CacheRead: 14_000 + 900*thousands}
	return turn.Using(usage).After(time.Duration(900+40*thousands) * time.Millisecond)
}

func furnish(m *rig.Machine) error {
	for path, content := range shop {
		if err := m.WriteFile(path, content); err != nil {
			return err
		}
	}
	m.Model.Script("review auth",
		think(scripted.Grep("Token"), 12), think(scripted.Read("auth/session.go"), 9), think(scripted.Read("auth/login.go"), 6),
		think(scripted.Say("auth/session.go:3 compares tokens with ==, which leaks timing. Use subtle.ConstantTimeCompare.\n"+
			"auth/login.go:3 issues sessions that never expire."), 4))
	m.Model.Script("review billing",
		think(scripted.Read("billing/invoice.go"), 15), think(scripted.Grep("Refund"), 22), think(scripted.Read("billing/refund.go"), 18),
		think(scripted.Say("billing/refund.go:3 lets refunds exceed the invoice's total.\n"+
			"billing/invoice.go:3 keeps money in float64. Use whole cents."), 8))
	m.Model.Loop("review search",
		think(scripted.Say("Query calls Index, which calls tokenize. I have not found tokenize yet.").And(scripted.Read("search/query.go")), 26),
		think(scripted.Grep("tokenize"), 31), think(scripted.Read("search/index.go"), 28))
	m.Model.Script("review api",
		think(scripted.Read("api/routes.go"), 11), think(scripted.Read("api/orders.go"), 7),
		think(scripted.Say("api/orders.go:3 returns any order by id, without checking whose it is."), 3))
	return nil
}
