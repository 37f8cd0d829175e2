package model

// HarnessFeatures says what works on a harness.
type HarnessFeatures struct {
	Name         string `json:"name"`
	Workers      bool   `json:"workers" doc:"Whether it runs workers. Their time limit always holds."`
	TokenLimits  bool   `json:"token_limits" doc:"Whether limits on tokens and cost hold for its workers, and their totals are whole."`
	ReadOnly     bool   `json:"read_only" doc:"Whether tools can be withheld from its workers."`
	Depth        bool   `json:"depth" doc:"Whether its workers can be kept from starting agents of their own."`
	Instructions bool   `json:"instructions" doc:"Whether an agent's prompt goes apart from the task. If not, it leads the first message."`
	History      bool   `json:"history" doc:"Whether covey reads its past conversations."`
	LiveStatus   bool   `json:"live_status" doc:"Whether covey tells the status of its running sessions."`
	Answers      bool   `json:"answers" doc:"Whether covey can answer its sessions' asks."`
	Guard        bool   `json:"guard" doc:"Whether the guard can hold its sessions."`
	Delegation   bool   `json:"delegation" doc:"Whether its sessions can get covey's tools."`
	AgentFiles   bool   `json:"agent_files" doc:"Whether its own agent files are agents in covey."`
}
