package progress

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"covey/internal/model"
)

// batchScreen shows a batch whose first half has completed. Its workers arrive last first, and twice.
func batchScreen(size int) *liveModel {
	screen := &liveModel{tree: NewTree("root"), width: 100, height: 8}
	burst := []arrival{{event: model.Event{Run: &model.Run{ID: "root", Role: model.RoleBatch, Status: model.StatusRunning}}}}
	for _, ended := range []int{0, size / 2} {
		for i := size; i > 0; i-- {
			run := model.Run{ID: fmt.Sprint(i), ParentID: "root", Position: i, Role: model.RoleTask, Status: model.StatusPending, Title: fmt.Sprint("task ", i)}
			if i <= ended {
				run.Status = model.StatusCompleted
			}
			burst = append(burst, arrival{event: model.Event{Run: &run}})
		}
	}
	screen.Update(burst)
	return screen
}

func TestAFrameOfALargeBatchCostsWhatIsVisible(t *testing.T) {
	small, large := batchScreen(100), batchScreen(model.MaxTasks)

	lines := strings.Split(large.View().Content, "\n")
	want := []string{"task 5001", "task 5002", "task 5003", "task 5004", "task 5005", "5000 completed"}
	if !slices.EqualFunc(lines, want, strings.Contains) {
		t.Errorf("the frame is %q", lines)
	}
	allocations := func(screen *liveModel) float64 { return testing.AllocsPerRun(3, func() { screen.View() }) }
	if few, many := allocations(small), allocations(large); many > 2*few {
		t.Errorf("a frame takes %v allocations, against %v for a small batch", many, few)
	}
}

func TestATreeSaysOnceThatItsHostIsLostOrBack(t *testing.T) {
	standing := func(status model.HostStatus) model.Event {
		return model.Event{Hosts: []model.Host{{Name: "box", Status: status}, {Name: "other", Status: model.HostStale}}}
	}
	root := model.Event{Run: &model.Run{ID: "root", Role: model.RoleBatch, Status: model.StatusRunning, Host: "box"}}
	lost, back := standing(model.HostStale), standing(model.HostConnected)
	for name, events := range map[string][]model.Event{"the host first": {lost, root, root, lost, back}, "the root first": {root, back, lost, root, back}} {
		tree := NewTree("root")
		var lines []string
		for _, event := range events {
			lines = append(lines, tree.changeLines(event)...)
			tree.apply(event)
		}
		if !slices.EqualFunc(lines, []string{"box is stale", "box is back"}, strings.Contains) {
			t.Errorf("with %s, the lines are %q", name, lines)
		}
	}
}
