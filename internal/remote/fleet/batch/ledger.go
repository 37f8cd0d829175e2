package batch

import (
	"slices"

	"covey/internal/model"
	"covey/internal/policy/budget"
)

const (
	// An attempt is granted a part of what is free: a small one while many tasks may still want theirs,
	// and so that a lost machine takes little with it.
	leastParts, mostParts = 4, 32
	// smallestGrant, as a part of the limit, bounds the number of claims.
	smallestGrant = 200
)

// ledger hands out a tree's budget in allowances. What is granted counts as spent until its attempt
// gives the rest back, so the limits hold also while a machine cannot be reached.
type ledger struct {
	Limits model.Limits `json:"limits"`
	// Settled is what the attempts that have a Result have spent.
	Settled  model.Usage `json:"settled"`
	Accounts []account   `json:"accounts"`
}

// account is that of an attempt without a Result.
type account struct {
	Worker
	Allowance model.Limits `json:"allowance"`
	IsLost    bool         `json:"lost,omitempty"`
}

func (l *ledger) find(key Key) int {
	return slices.IndexFunc(l.Accounts, func(a account) bool { return a.Key == key })
}

// report notes what an attempt has spent, and returns its account.
func (l *ledger) report(worker Worker) *account {
	i := l.find(worker.Key)
	if i < 0 {
		i, l.Accounts = len(l.Accounts), append(l.Accounts, account{})
	}
	if a := &l.Accounts[i]; worker.Usage.Total() >= a.Usage.Total() { // claims may overtake each other
		a.Worker = worker
	}
	return &l.Accounts[i]
}

// grant raises an account's allowance, given the number of tasks that have not ended.
func (l *ledger) grant(a *account, tasksLeft int) Grant {
	parts := int64(max(min(tasksLeft, mostParts), leastParts, 2*len(l.live())))
	committed := l.committed()
	a.Allowance.MaxTotalTokens = raised(a.Allowance.MaxTotalTokens, a.Usage.Counted(), committed.Counted(), l.Limits.MaxTotalTokens, parts)
	a.Allowance.MaxCost = raised(a.Allowance.MaxCost, a.Usage.Spent(), committed.Spent(), l.Limits.MaxCost, parts)
	return Grant{Allowance: a.Allowance, Wait: !l.hasRoom(*a)}
}

// raised returns an allowance with its part of what is free.
func raised[T ~int64](allowance, spent, committed, limit T, parts int64) T {
	free := limit - committed
	if free <= 0 {
		return allowance
	}
	return max(allowance, spent) + min(max(free/T(parts), limit/smallestGrant, 1), free)
}

// hasRoom reports whether an account may spend more under every limit.
func (l *ledger) hasRoom(a account) bool {
	return (l.Limits.MaxTotalTokens == 0 || a.Usage.Counted() < a.Allowance.MaxTotalTokens) &&
		(l.Limits.MaxCost == 0 || a.Usage.Spent() < a.Allowance.MaxCost)
}

// held is what an account has spent, or else may spend.
func (a account) held() model.Usage {
	usage := a.Usage
	usage.Input += max(a.Allowance.MaxTotalTokens-usage.Counted(), 0)
	usage.CostUSD += max(a.Allowance.MaxCost-usage.Spent(), 0)
	return usage
}

func (l *ledger) committed() model.Usage {
	sum := l.Settled
	for _, a := range l.Accounts {
		sum = sum.Add(a.held())
	}
	return sum
}

// exhausted names the limit that leaves no room, however much the live attempts give back. It is empty if there is none.
func (l *ledger) exhausted() string {
	gone := l.Settled
	for _, a := range l.Accounts {
		if a.IsLost {
			gone = gone.Add(a.held())
		} else {
			gone = gone.Add(a.Usage)
		}
	}
	return budget.OfTree(model.Run{Limits: l.Limits, TreeUsage: gone}).Reason()
}

// lose keeps an attempt's allowance from being granted again, until it reports.
func (l *ledger) lose(key Key) {
	if i := l.find(key); i >= 0 {
		l.Accounts[i].IsLost = true
	}
}

// settle closes the account of a task's last attempt. Any other that the task has left is lost.
func (l *ledger) settle(last Worker) {
	l.Settled = l.Settled.Add(last.Usage)
	l.Accounts = slices.DeleteFunc(l.Accounts, func(a account) bool { return a.Key == last.Key })
	for i := range l.Accounts {
		l.Accounts[i].IsLost = l.Accounts[i].IsLost || l.Accounts[i].Task == last.Task
	}
}

func (l *ledger) live() []Worker { return l.workers(false) }
func (l *ledger) lost() []Worker { return l.workers(true) }

func (l *ledger) workers(areLost bool) (workers []Worker) {
	for _, a := range l.Accounts {
		if a.IsLost == areLost {
			workers = append(workers, a.Worker)
		}
	}
	return workers
}
