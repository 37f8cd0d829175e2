package rig

import "path/filepath"

// Tune spares the machine's harnesses work that no test looks at, which more
// than halves the processor time of OpenCode. Benchmarks and the demo do
// without it, since they show harnesses as users run them.
func (m *Machine) Tune() error {
	// At every start, OpenCode decodes its catalog of thousands of models. The scripted ones are not among them.
	catalog := filepath.Join(m.root, "models.json")
	m.Env = append(m.Env,
		"OPENCODE_MODELS_PATH="+catalog,
		// No process lives long enough to repay Bun's optimizing compilers.
		"BUN_JSC_useDFGJIT=0",
	)
	return m.writeJSON(catalog, object{})
}
