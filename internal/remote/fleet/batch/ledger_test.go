package batch

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"covey/internal/model"
)

// largestCall is the most that one model call spends in a simulation.
var largestCall = model.Usage{Tokens: model.Tokens{Input: 100}, CostUSD: 100}

// simulation is a fleet whose machines, network and losses take turns at random.
type simulation struct {
	*rand.Rand
	ledger       ledger
	slots        int
	losesMachine bool

	tasks, started, ended int
	workers               []*simulatedWorker
	// delayed are claims that the network may yet deliver, or deliver again.
	delayed []Claim

	spent model.Usage
	// losses counts the attempts that were lost. Each may overspend by a call that nobody hears of.
	losses int64
}

type simulatedWorker struct {
	Worker
	allowance model.Limits
	callsLeft int
	isLost    bool
}

func newSimulation(seed uint64, losesMachine bool) *simulation {
	r := rand.New(rand.NewPCG(seed, 0))
	s := &simulation{Rand: r, slots: 1 + r.IntN(12), tasks: 1 + r.IntN(60), losesMachine: losesMachine}
	if seed%3 != 0 {
		s.ledger.Limits.MaxTotalTokens = 500 + r.Int64N(30_000)
	}
	if seed%3 != 1 {
		s.ledger.Limits.MaxCost = model.USD(500 + r.Int64N(30_000))
	}
	return s
}

func (s *simulation) start(key Key) {
	s.workers = append(s.workers, &simulatedWorker{Worker: Worker{Key: key}, callsLeft: 1 + s.IntN(30)})
}

func (s *simulation) remove(w *simulatedWorker) {
	s.workers = slices.DeleteFunc(s.workers, func(other *simulatedWorker) bool { return other == w })
}

// deliver treats a claim as the workflow does.
func (s *simulation) deliver(c Claim) (grant Grant) {
	isOpen := slices.ContainsFunc(s.workers, func(w *simulatedWorker) bool { return w.Task == c.Task && !w.isLost })
	if !isOpen && s.ledger.find(c.Key) == nil {
		return Grant{}
	}
	s.ledger.report(c)
	if s.ledger.exhausted() != "" || !s.ledger.isLive(c.Key) {
		return Grant{}
	}
	return s.ledger.grant(c.Key, s.tasks-s.ended)
}

func (s *simulation) step() {
	if s.started < s.tasks && s.started-s.ended < s.slots {
		s.started++
		s.start(Key{s.started, 1})
	}
	w := s.workers[s.IntN(len(s.workers))]
	switch chance := s.IntN(100); {
	case chance < 5 && len(s.delayed) > 0:
		s.deliver(s.delayed[s.IntN(len(s.delayed))])
	case chance < 8 && s.losesMachine && !w.isLost:
		w.isLost = true
		s.losses++
		s.ledger.lose(w.Key)
		s.start(Key{w.Task, w.Attempt + 1})
	case chance < 20 && w.isLost:
		s.delayed = append(s.delayed, Claim{Worker: w.Worker, Final: true})
		s.remove(w)
	case w.callsLeft == 0 && !w.isLost:
		s.ledger.settle(w.Worker)
		s.remove(w)
		s.ended++
	case s.maySpend(w) && chance < 90:
		s.spend(w)
	default:
		s.delayed = append(s.delayed, Claim{Worker: w.Worker})
		if grant := s.deliver(Claim{Worker: w.Worker}); grant != (Grant{}) {
			w.allowance = grant.Allowance
		}
	}
}

func (s *simulation) maySpend(w *simulatedWorker) bool {
	limits := s.ledger.Limits
	return w.callsLeft > 0 && (limits.MaxTotalTokens == 0 || w.Usage.Counted() < w.allowance.MaxTotalTokens) &&
		(limits.MaxCost == 0 || w.Usage.Spent() < w.allowance.MaxCost)
}

func (s *simulation) spend(w *simulatedWorker) {
	call := model.Usage{Tokens: model.Tokens{Input: 1 + s.Int64N(largestCall.Input)}, CostUSD: model.USD(1 + s.Int64N(int64(largestCall.CostUSD)))}
	w.Usage, s.spent = w.Usage.Add(call), s.spent.Add(call)
	w.callsLeft--
}

// run goes on until the tasks have ended or the budget has, and returns the reason for the latter.
func (s *simulation) run(t *testing.T) (reason string) {
	t.Helper()
	for steps := 0; s.ended < s.tasks && reason == ""; steps++ {
		if steps > 100_000 {
			t.Fatalf("the batch neither ends nor stops: %+v", s.ledger)
		}
		s.step()
		reason = s.ledger.exhausted()
	}
	for _, w := range s.workers { // none of them hears of the stop
		for s.maySpend(w) {
			s.spend(w)
		}
	}
	return reason
}

func TestSpendingStaysWithinACallPerWorkerOfTheLimit(t *testing.T) {
	for seed := range uint64(600) {
		s := newSimulation(seed, seed%2 == 0)
		s.run(t)

		limits, workers := s.ledger.Limits, int64(s.slots)+s.losses
		if limits.MaxTotalTokens > 0 && s.spent.Counted() > limits.MaxTotalTokens+workers*largestCall.Input ||
			limits.MaxCost > 0 && s.spent.Spent() > limits.MaxCost+model.USD(workers)*largestCall.CostUSD {
			t.Errorf("seed %d: %d workers spent %+v under %+v", seed, workers, s.spent, limits)
		}
	}
}

func TestABatchWithoutLossesGetsToUseItsBudget(t *testing.T) {
	stopped := 0
	for seed := range uint64(600) {
		s := newSimulation(seed, false)
		reason := s.run(t)
		if reason == "" {
			continue
		}
		stopped++
		// Under two limits, workers may wait for each other while each holds a little of one.
		limits := s.ledger.Limits
		if limits.MaxTotalTokens > 0 && limits.MaxCost > 0 {
			limits.MaxTotalTokens, limits.MaxCost = limits.MaxTotalTokens*9/10, limits.MaxCost*9/10
		}
		if (&ledger{Limits: limits}).reason(s.spent) == "" {
			t.Errorf("seed %d: stopped at %+v under %+v, for the %s", seed, s.spent, s.ledger.Limits, reason)
		}
	}
	if stopped < 100 || stopped > 500 {
		t.Errorf("%d of the batches were stopped, which tests too little", stopped)
	}
}

func tokens(n int64) model.Usage { return model.Usage{Tokens: model.Tokens{Input: n}} }

func TestALostAllowanceCountsUntilItsMachineReports(t *testing.T) {
	l, lost := ledger{Limits: model.Limits{MaxTotalTokens: 1000}}, Key{1, 1}
	l.report(Claim{Worker: Worker{Key: lost}})
	for range 10 {
		l.grant(lost, 1)
	}
	l.lose(lost)
	if got := l.committed().Counted(); got != 250 || l.unreported().Counted() != 250 {
		t.Errorf("after the loss %d tokens are committed, want one grant of 250: %+v", got, l)
	}

	l.report(Claim{Worker: Worker{Key: lost, Usage: tokens(30)}, Final: true})
	l.report(Claim{Worker: Worker{Key: lost, Usage: tokens(10)}})
	if got := l.committed().Counted(); got != 30 || l.isLive(lost) || l.unreported().Counted() != 0 {
		t.Errorf("after its report %d tokens are committed, want 30: %+v", got, l)
	}
}

func TestAnAllowanceThatIsWrittenOffStaysUnreported(t *testing.T) {
	var l ledger
	for task := range maxLost + 5 {
		key := Key{task + 1, 1}
		l.Accounts = append(l.Accounts, account{Worker: Worker{Key: key, Usage: tokens(1)}, Allowance: model.Limits{MaxTotalTokens: 10}})
		l.lose(key)
	}
	if got := l.unreported().Counted(); got != 9*(maxLost+5) || len(l.Accounts) != maxLost {
		t.Errorf("%d tokens are unreported, with %d accounts", got, len(l.Accounts))
	}
}

func TestWorkersThatWaitForEachOtherStopTheBatch(t *testing.T) {
	l := ledger{Limits: model.Limits{MaxTotalTokens: 100, MaxCost: 100}, Accounts: []account{
		{Worker: Worker{Usage: tokens(50)}, Allowance: model.Limits{MaxTotalTokens: 50, MaxCost: 50}},
		{Worker: Worker{Usage: model.Usage{CostUSD: 50}}, Allowance: model.Limits{MaxTotalTokens: 50, MaxCost: 50}},
	}}
	if reason := l.exhausted(); !strings.Contains(reason, "workers that wait") {
		t.Errorf("the reason is %q", reason)
	}
}

func TestTheLargestStateFitsInAPayload(t *testing.T) {
	const temporalsLimit = 2 << 20
	check := strings.Repeat("&", model.MaxCommandSize)
	s := state{
		Spec:   Spec{Terms: Terms{CheckRequest: model.CheckRequest{Check: &check}}, Prompts: make(Prompts, maxPrompts)},
		Ledger: ledger{Limits: model.Limits{MaxTotalTokens: 1e12, MaxCost: 1e6 * model.Dollar}},
	}
	for task := range model.MaxTasks {
		s.Ended, s.Unwanted = append(s.Ended, task), append(s.Unwanted, task)
	}
	name := strings.Repeat("n", 40)
	for task := range window {
		s.Open = append(s.Open, task)
		for attempt := 1; attempt <= maxAttempts; attempt++ {
			key := Key{task, attempt}
			s.Ledger.lose(Key{task, attempt - 1})
			s.Ledger.report(Claim{Worker: Worker{Key: key, Machine: name, RunID: name, Harness: name, Agent: name, Model: name, Usage: tokens(1e6)}})
			s.Ledger.grant(key, window)
			id := strings.Repeat("a", attempt) + string(rune('0'+task))
			s.Asks.add(Ask{Key: key, Ask: model.Ask{ID: id, Summary: name, Detail: strings.Repeat(name, 10)}})
			s.Asks.answer(Ask{Ask: model.Ask{ID: id}, Answer: &model.Answer{Message: strings.Repeat("m", task)}})
		}
	}

	encoded, err := json.Marshal(s)
	if err != nil || len(encoded) > temporalsLimit {
		t.Errorf("the state has %d bytes, %v", len(encoded), err)
	}
	if got := s.Ledger.committed().Counted(); got < window*maxAttempts*1e6 {
		t.Errorf("only %d tokens are committed: lost accounts were forgotten", got)
	}
}
