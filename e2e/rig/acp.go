package rig

import (
	"errors"
	"path/filepath"

	"covey/e2e/scripted"
)

// GeminiModel is the machine's default. Naming one saves Gemini CLI a routing call for each prompt.
const GeminiModel = "gemini-2.5-pro"

const (
	geminiProgram  = "@google/gemini-cli/bundle/gemini.js"
	copilotProgram = "@github/copilot-*/copilot"
)

func (m *Machine) installGemini() error {
	if err := errors.Join(m.linkHostProgram("node"), m.linkPinnedACP(string(Gemini), geminiProgram)); err != nil {
		return err
	}
	m.Env = append(m.Env, "GOOGLE_GEMINI_BASE_URL="+m.Model.URL, "GEMINI_API_KEY="+apiKey)
	folder := filepath.Join(m.Home, ".gemini")
	return errors.Join(
		m.writeJSON(filepath.Join(folder, "trustedFolders.json"), object{m.Project: "TRUST_FOLDER"}),
		m.writeJSON(filepath.Join(folder, "settings.json"), object{
			"security":  object{"auth": object{"selectedType": "gemini-api-key"}},
			"model":     object{"name": GeminiModel},
			"privacy":   object{"usageStatisticsEnabled": false},
			"telemetry": object{"enabled": false},
			"general":   object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 1},
		}),
	)
}

func (m *Machine) installCopilot() error {
	m.Env = append(m.Env,
		"COPILOT_OFFLINE=true",
		"COPILOT_AUTO_UPDATE=false",
		"COPILOT_PROVIDER_BASE_URL="+m.Model.URL+"/v1",
		"COPILOT_MODEL="+scripted.LargeModel,
	)
	return m.linkPinnedACP(string(Copilot), copilotProgram)
}
