package harness

import "covey/internal/model"

// Features says what works on a harness, by the interfaces that it implements and the capabilities that it lacks.
func Features(h Harness) model.HarnessFeatures {
	info, runsWorkers := h.Info(), is[Driver](h)
	return model.HarnessFeatures{
		Name:         info.Name,
		Workers:      runsWorkers,
		TokenLimits:  runsWorkers && info.Can(CapabilityUsage),
		ReadOnly:     runsWorkers && info.Can(CapabilityReadOnly),
		Depth:        runsWorkers && info.Can(CapabilityDepth),
		Instructions: runsWorkers && info.Can(CapabilityInstructions),
		History:      is[Historian](h),
		LiveStatus:   is[Observer](h) || is[Registry](h) || is[HookSource](h),
		Answers:      is[Observer](h) || is[Responder](h),
		Guard:        is[GateSource](h) || info.NeedsPlugin, // a plugin posts its checkpoints itself
		Delegation:   is[MCPClient](h) || is[Host](h),
		AgentFiles:   is[AgentSource](h),
	}
}

func is[T Harness](h Harness) bool {
	_, ok := h.(T)
	return ok
}
