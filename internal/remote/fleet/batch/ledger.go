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
	// maxLost is how many lost attempts keep an account, to which they may yet report.
	maxLost = 200
)

// ledger hands out a tree's budget in allowances. What is granted counts as spent until its attempt
// gives the rest back, so the limits hold also while a machine cannot be reached.
type ledger struct {
	Limits model.Limits `json:"limits"`
	// Settled is what the attempts without an account have spent, or are taken to have.
	Settled model.Usage `json:"settled"`
	// WrittenOff is the part of that which none of them has reported.
	WrittenOff model.Usage `json:"written_off,omitzero"`
	Accounts   []account   `json:"accounts"`
	// LastLost is the latest lost attempt of each open task that has one.
	LastLost map[int]int `json:"last_lost,omitempty"`
}

// account is that of an attempt without a Result.
type account struct {
	Worker
	Allowance model.Limits `json:"allowance"`
	IsLost    bool         `json:"lost,omitempty"`
}

func (l *ledger) find(key Key) *account {
	if i := slices.IndexFunc(l.Accounts, func(a account) bool { return a.Key == key }); i >= 0 {
		return &l.Accounts[i]
	}
	return nil
}

func (l *ledger) isLive(key Key) bool {
	a := l.find(key)
	return a != nil && !a.IsLost
}

// report notes what an attempt has spent. It opens an account for a new one, unless that is already lost.
func (l *ledger) report(c Claim) {
	if l.find(c.Key) == nil {
		if c.Attempt <= l.LastLost[c.Task] {
			return
		}
		l.Accounts = append(l.Accounts, account{Worker: c.Worker})
	}
	a := l.find(c.Key)
	a.update(c.Worker)
	if c.Final {
		a.Allowance = model.Limits{}
		l.lose(c.Key)
	}
}

// update ignores a report that a later one has overtaken.
func (a *account) update(worker Worker) {
	if worker.Usage.Total() >= a.Usage.Total() {
		a.Worker = worker
	}
}

// grant raises a live attempt's allowance, given the number of tasks that have not ended.
func (l *ledger) grant(key Key, tasksLeft int) Grant {
	parts := int64(max(min(tasksLeft, mostParts), leastParts, 2*len(l.live())))
	a := l.find(key)
	*a = l.raised(*a, l.committed(), parts)
	return Grant{Allowance: a.Allowance, Wait: !l.hasRoom(*a)}
}

// raised returns an account with its part of what is free.
func (l *ledger) raised(a account, committed model.Usage, parts int64) account {
	a.Allowance.MaxTotalTokens = raise(a.Allowance.MaxTotalTokens, a.Usage.Counted(), committed.Counted(), l.Limits.MaxTotalTokens, parts)
	a.Allowance.MaxCost = raise(a.Allowance.MaxCost, a.Usage.Spent(), committed.Spent(), l.Limits.MaxCost, parts)
	return a
}

// raise adds a part of what is free to an allowance, unless it has that much left: repeated claims hoard nothing.
func raise[T ~int64](allowance, spent, committed, limit T, parts int64) T {
	free := limit - committed
	part := max(free/T(parts), limit/smallestGrant, 1)
	if free <= 0 || allowance-spent >= part {
		return allowance
	}
	return max(allowance, spent) + min(part, free)
}

// hasRoom reports whether an account may spend more under every limit.
func (l *ledger) hasRoom(a account) bool {
	return (l.Limits.MaxTotalTokens == 0 || a.Usage.Counted() < a.Allowance.MaxTotalTokens) &&
		(l.Limits.MaxCost == 0 || a.Usage.Spent() < a.Allowance.MaxCost)
}

// held is what an account has spent, or else may spend.
func (a account) held() model.Usage { return a.Usage.Add(a.unused()) }

// unused is the rest of an account's allowance, as far as it has reported.
func (a account) unused() (usage model.Usage) {
	usage.Input = max(a.Allowance.MaxTotalTokens-a.Usage.Counted(), 0)
	usage.CostUSD = max(a.Allowance.MaxCost-a.Usage.Spent(), 0)
	return usage
}

func (l *ledger) unreported() model.Usage {
	sum := l.WrittenOff
	for _, a := range l.Accounts {
		if a.IsLost {
			sum = sum.Add(a.unused())
		}
	}
	return sum
}

func (l *ledger) committed() model.Usage {
	sum := l.Settled
	for _, a := range l.Accounts {
		sum = sum.Add(a.held())
	}
	return sum
}

// exhausted names the limit that leaves no room, and is empty while any live attempt can go on and give something back.
func (l *ledger) exhausted() string {
	spent, gone := l.Settled, l.Settled
	for _, a := range l.Accounts {
		spent = spent.Add(a.Usage)
		if a.IsLost {
			gone = gone.Add(a.held())
		} else {
			gone = gone.Add(a.Usage)
		}
	}
	switch {
	case l.reason(spent) != "":
		return l.reason(spent)
	case l.reason(gone) != "":
		return l.reason(gone) + ", counting the allowances of lost machines"
	case l.isStuck():
		return l.reason(l.committed()) + ", counting the allowances of workers that wait for more"
	}
	return ""
}

func (l *ledger) reason(used model.Usage) string {
	return budget.OfTree(model.Run{Limits: l.Limits, TreeUsage: used}).Reason()
}

// isStuck reports whether the live attempts all wait for each other, as when one holds the last tokens and another the last dollars.
func (l *ledger) isStuck() bool {
	committed := l.committed()
	canGoOn := func(a account) bool { return !a.IsLost && l.hasRoom(l.raised(a, committed, leastParts)) }
	return l.reason(committed) != "" && !slices.ContainsFunc(l.Accounts, canGoOn)
}

// lose keeps an attempt's allowance from being granted again, until it reports.
func (l *ledger) lose(key Key) {
	a := l.find(key)
	if a != nil && a.IsLost {
		return
	}
	if l.LastLost == nil {
		l.LastLost = map[int]int{}
	}
	l.LastLost[key.Task] = max(l.LastLost[key.Task], key.Attempt)
	if a != nil {
		a.IsLost = true
		l.writeOffOldest()
	}
}

// settle closes the account of a task's last attempt. Any other that the task has left is lost.
func (l *ledger) settle(last Worker) {
	if a := l.find(last.Key); a != nil {
		a.update(last)
		l.Settled = l.Settled.Add(a.Usage)
	}
	l.Accounts = slices.DeleteFunc(l.Accounts, func(a account) bool { return a.Key == last.Key })
	for i := range l.Accounts {
		l.Accounts[i].IsLost = l.Accounts[i].IsLost || l.Accounts[i].Task == last.Task
	}
	delete(l.LastLost, last.Task)
	l.writeOffOldest()
}

// writeOffOldest closes the lost accounts past maxLost, whose allowances then count as spent for good.
func (l *ledger) writeOffOldest() {
	for range len(l.lost()) - maxLost {
		i := slices.IndexFunc(l.Accounts, func(a account) bool { return a.IsLost })
		l.Settled, l.WrittenOff = l.Settled.Add(l.Accounts[i].held()), l.WrittenOff.Add(l.Accounts[i].unused())
		l.Accounts = slices.Delete(l.Accounts, i, i+1)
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
