package tui

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"covey/internal/model"
	"covey/internal/ui/view"
)

// prices is the sheet of the models in use and their rates.
type prices struct {
	model.PriceList
	updating bool
}

// openPrices asks for them once, since that takes a pass over the whole ledger.
func (d *dashboard) openPrices() tea.Cmd {
	return load(d, d.options.Client.Prices, func(list model.PriceList) { d.sheet = &sheet{key: "p", content: &prices{PriceList: list}} })
}

func (*prices) keyHints() []string { return []string{"u", "update prices"} }

func (p *prices) handleKey(d *dashboard, key string) tea.Cmd {
	if key == "u" && !p.updating {
		d.prompt = &prompt{label: "Download a current table of prices?", submit: func(string) tea.Cmd { return d.updatePrices(p) }}
	}
	return nil
}

func (d *dashboard) updatePrices(p *prices) tea.Cmd {
	update := func(ctx context.Context) (model.PriceList, error) {
		return d.options.Client.UpdatePrices(ctx, d.options.Env)
	}
	return loadOnce(d, &p.updating, update, func(list model.PriceList) {
		p.PriceList = list
		d.usageStale = true
		d.showNotice("The prices are updated, and history is repriced.")
	})
}

func (p *prices) lines(width int) []string {
	title := view.Bold.Paint("Prices")
	if p.updating {
		title = view.Join(title, "updating…")
	}
	lines := []string{title}
	if len(p.Models) == 0 {
		lines = append(lines, view.Faint.Paint("No model has been called yet."))
	} else {
		lines = append(lines, view.ModelPrices(p.Models, width)...)
	}
	if p.LacksPrices() {
		lines = append(lines, view.Yellow.Paint(`For what has no price, press u, or add it to "prices" in covey.json.`))
	}
	lines = append(lines, "")
	for _, table := range p.Tables {
		lines = append(lines, view.Faint.Line(view.PriceTable(table)))
		if table.Problem != "" {
			lines = append(lines, view.Warning(table.Path+" cannot be used: "+table.Problem))
		}
	}
	return lines
}
